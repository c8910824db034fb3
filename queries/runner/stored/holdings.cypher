// Every id that the tenant's nodes hold, with those nodes. A run of many regions reads this once for all of them.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
WITH n.{{ property | name }} AS id, id(n) AS node
WHERE id IS :: STRING NOT NULL
RETURN id, collect(node) AS nodes
