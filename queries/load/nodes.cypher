// Writes one batch. $columns has a list for each property, the keys first; a null removes its property.
UNWIND range(0, size($columns[0]) - 1) AS row
MERGE (n:{{ label | name }} {
{% if tenant %}
  {{ tenant | name }}: $tenant,
{% endif %}
{% for key in keys %}
  {{ key.name | name }}: $columns[{{ loop.index0 }}][row]{% if not loop.last %},{% endif +%}
{% endfor %}
})
{% for property in others %}
SET n.{{ property.name | name }} = $columns[{{ keys | length + loop.index0 }}][row]
{% endfor %}
{% if timestamp %}
SET n.{{ timestamp | name }} = datetime()
{% endif %}
