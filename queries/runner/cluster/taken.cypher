// Those of a locked batch that have been given an id since they were read, by their place in the batch.
UNWIND range(0, size($nodes) - 1) AS i
MATCH (d) WHERE id(d) = $nodes[i]
WITH i, d.{{ cluster_id | name }} AS id
WHERE id IS :: STRING NOT NULL AND ($held[i] IS NULL OR id <> $held[i])
RETURN collect(i) AS taken
