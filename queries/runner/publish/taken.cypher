// Finds the nodes of a locked batch that have been given an id since they were read.
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
WITH n, i, n.{{ property | name }} AS id
WHERE id IS :: STRING NOT NULL AND ($held[i] IS NULL OR id <> $held[i])
RETURN collect(id(n)) AS taken
