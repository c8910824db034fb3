// The key of each of some nodes. `kinds` lists each label that the job knows, with the property that is its key.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN node, CASE {% for label, key in kinds %}WHEN n:{{ label | name }} THEN n.{{ key | name }} {% endfor %}END AS key
