// The nodes of a region's groups, or the tenant's nodes with some ids, with the properties that the job gives them.
MATCH (c:{{ label | name }})
{% if among == "keys" %}
WHERE {{ in_tenant("c") }} AND c.id IN $keys
{% else %}
WHERE {{ in_tenant("c") }} AND c.region = $region
  AND (c.id STARTS WITH $prefix{% if named_by %} OR c.{{ named_by | name }} IS NOT NULL{% endif %})
{% endif %}
RETURN id(c) AS node, c.id AS key,
       c { {% for property in properties %}.{{ property | name }}{% if not loop.last %}, {% endif %}{% endfor %} } AS stored
