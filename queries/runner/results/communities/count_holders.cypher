// How many nodes may hold one of a region's ids, wherever they are now.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
  AND (n.{{ property | name }} STARTS WITH $prefix{% if named_by %} OR n.{{ property | name }} IN $names{% endif %})
RETURN count(*) AS holders
