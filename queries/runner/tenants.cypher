MATCH (n:{{ label | name }})
WHERE n.{{ tenant | name }} IS NOT NULL
RETURN DISTINCT n.{{ tenant | name }} AS tenant
