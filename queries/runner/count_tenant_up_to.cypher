// Counts a tenant's nodes, but stops at $most.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
WITH n LIMIT $most
RETURN count(*) AS nodes
