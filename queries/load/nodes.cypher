// Writes one batch. $columns has a list for each property, the keys first; a null removes its property.
{% if owner %}
// The tenant is no part of the key, and another load may have created a node since the rows were checked.
// Returns the rows whose node is another tenant's: row
{% endif %}
UNWIND range(0, size($columns[0]) - 1) AS row
MERGE (n:{{ label | name }} {
{% if tenant %}
  {{ tenant | name }}: $tenant,
{% endif %}
{% for key in keys %}
  {{ key.name | name }}: $columns[{{ loop.index0 }}][row]{% if not loop.last %},{% endif +%}
{% endfor %}
})
{% if owner %}
WITH row, n, n.{{ owner.name | name }} IS NULL
  OR coalesce(toStringOrNull(n.{{ owner.name | name }}) = toString($columns[{{ owner.at }}][row]), false) AS is_own
FOREACH (_ IN CASE WHEN is_own THEN [1] END |
{% endif %}
{% for property in others %}
SET n.{{ property.name | name }} = $columns[{{ keys | length + loop.index0 }}][row]
{% endfor %}
{% if timestamp %}
SET n.{{ timestamp | name }} = datetime()
{% endif %}
{% if owner %}
)
WITH row, is_own WHERE NOT is_own
RETURN row
{% endif %}
