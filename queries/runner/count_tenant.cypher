MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
RETURN count(*) AS nodes
