MATCH (n{% if label %}:{{ label | name }}{% endif %})
WHERE {{ in_tenant("n") }}
WITH n LIMIT 1000
UNWIND keys(n) AS name
RETURN collect(DISTINCT name) AS names
