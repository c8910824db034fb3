// Lists the values of the region property. NaN, which is unequal to itself, makes no region.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND n.{{ property | name }} IS NOT NULL
WITH DISTINCT n.{{ property | name }} AS value
WHERE value = value
RETURN value
LIMIT $limit
