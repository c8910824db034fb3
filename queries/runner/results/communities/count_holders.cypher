// How many nodes may hold one of a region's ids, wherever they are now.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND n.{{ property | name }} STARTS WITH $prefix
RETURN count(*) AS holders
