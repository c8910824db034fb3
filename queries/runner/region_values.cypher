{% from "runner/macros.cypher" import is_data %}
// Lists the values of the region property. Without a label, all nodes are searched. NaN, which is unequal to itself,
// makes no region.
MATCH (n{% if label %}:{{ label | name }}{% endif %})
WHERE {{ in_tenant("n") }} AND n.{{ property | name }} IS NOT NULL{% if not label %} AND {{ is_data("n") }}{% endif +%}
WITH DISTINCT n.{{ property | name }} AS value
WHERE value = value
RETURN value
LIMIT $limit
