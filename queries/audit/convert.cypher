{% from "audit/macros.cypher" import quarantine, converted %}
// The fix for mixed types: converts a property's values to one type. A node is quarantined instead if the
// conversion would change how its value reads, or give it another node's key.
MATCH (n:{{ label | name }})
WITH n, n.{{ property | name }} AS old WHERE old IS NOT NULL AND replace(valueType(old), ' NOT NULL', '') <> $type
WITH n, {{ converted("old" | name, type) }} AS new
WITH n, new, new IS NOT NULL{% for key in keys %} AND NOT EXISTS {
  MATCH (twin:{{ label | name }})
  WHERE twin <> n{% for part in key %} AND twin.{{ part | name }} = {% if part == property %}new{% else %}n.{{ part | name }}{% endif %}{% endfor +%}
}{% endfor %} AS fits
FOREACH (_ IN CASE WHEN fits THEN [1] END | SET n.{{ property | name }} = new)
FOREACH (_ IN CASE WHEN NOT fits THEN [1] END | {{ quarantine(label) }})
