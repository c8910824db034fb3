MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND n.{{ property | name }} IS NOT NULL
RETURN DISTINCT n.{{ property | name }} AS value
LIMIT $limit
