MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
WITH n LIMIT 1000
UNWIND keys(n) AS name
RETURN collect(DISTINCT name) AS names
