{% from "runner/macros.cypher" import is_data %}
MATCH (n{% if label %}:{{ label | name }}{% endif %})
WHERE n.{{ tenant | name }} IS NOT NULL{% if not label %} AND {{ is_data("n") }}{% endif +%}
RETURN DISTINCT n.{{ tenant | name }} AS tenant
