// Finds the first row of a batch that names another tenant's node, or with a `type` its relationship.
// $columns has a list for each of the keys below, in their order. $tenants has each row's tenant as text, or null.
// Returns: row, owner
UNWIND range(0, size($tenants) - 1) AS row
{% for node in ends %}
  {% set variable = "n" ~ loop.index %}
MATCH ({{ variable | name }}:{{ node.label | name }})
WHERE true{% for key in node["keys"] %} AND {{ variable | name }}.{{ key | name }} = $columns[{{ node.first + loop.index0 }}][row]{% endfor +%}
{% endfor %}
{% if type %}
MATCH (n1)-[found:{{ type | name }}]->(n2)
WHERE true{% for key in keys %} AND found.{{ key | name }} = $columns[{{ first + loop.index0 }}][row]{% endfor +%}
{% else %}
WITH row, n1 AS found
{% endif %}
WITH row, coalesce({% for property in tenant_properties %}found.{{ property | name }}, {% endfor %}null) AS owner
WHERE owner IS NOT NULL AND NOT coalesce(toStringOrNull(owner) = $tenants[row], false)
RETURN row, owner
ORDER BY row
LIMIT 1
