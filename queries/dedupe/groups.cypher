// Finds the keys that several nodes share, the most repeated first. Like a constraint, it ignores a node that
// lacks a part of the key.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}{% for key in keys %} AND n.{{ key | name }} IS NOT NULL{% endfor +%}
WITH [{% for key in keys %}n.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key, collect(id(n)) AS nodes
WHERE size(nodes) > 1
RETURN key, nodes
ORDER BY size(nodes) DESC, key
