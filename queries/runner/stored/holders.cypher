// The nodes that may hold one of a region's ids, and where they are now. With `among_nodes` it looks only at $nodes.
{% if among_nodes %}
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
WITH n
WHERE n:{{ label | name }} AND {{ in_tenant("n") }}
{% else %}
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }}
{% endif %}
  AND (n.{{ property | name }} STARTS WITH $prefix OR n.{{ property | name }} IN $names)
WITH n, {% if is_drawn %}{{ position("n") }}{% else %}null{% endif %} AS at
RETURN id(n) AS node, n.{{ key | name }} AS key, n.{{ property | name }} AS id,
       at.latitude AS latitude, at.longitude AS longitude,
       {% if divided_by %}n.{{ divided_by | name }}{% else %}null{% endif %} AS region
