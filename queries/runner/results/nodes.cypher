// A partition's nodes, and what they have stored in the result's properties.
{% if only_listed %}
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
WITH n WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }}
{% else %}
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND {{ in_region("n") }}
{% endif %}
{% if only_with_result %}
  AND ({% for property in properties %}n.{{ property | name }} IS NOT NULL{% if not loop.last %} OR {% endif %}{% endfor %})
{% endif %}
{% if is_drawn %}
WITH n, {{ position("n") }} AS at
{% endif %}
RETURN id(n) AS node, n.{{ key | name }} AS key,
       [{% for property in properties %}n.{{ property | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS stored{% if is_drawn %},
       at.latitude AS latitude, at.longitude AS longitude{% endif +%}
