// Reads the groups' nodes again, and returns a row for each key that several of them still share. Each list
// has the survivor, the node that will stay, first.
UNWIND $groups AS group
UNWIND group AS node
MATCH (n) WHERE id(n) = node
WITH n
WHERE n:{{ label | name }} AND {{ in_tenant("n") }}{% for key in keys %} AND n.{{ key | name }} IS NOT NULL{% endfor +%}
WITH n ORDER BY {% if by %}n.{{ by | name }} IS NULL, n.{{ by | name }}{% if newest %} DESC{% endif %}, {% endif %}id(n)
WITH [{% for key in keys %}n.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key, collect(n) AS members
WHERE size(members) > 1
RETURN key, [n IN members | id(n)] AS nodes, [n IN members | labels(n)] AS labels,
       [n IN members | properties(n)] AS properties
