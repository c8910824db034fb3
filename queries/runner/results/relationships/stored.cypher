// The stored relationships that start in a partition.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND {{ in_region("n") }}
MATCH (n)-[r:{{ type | name }}]->(other:{{ to | name }})
{% if is_drawn %}
WITH n, r, other, {{ position("n") }} AS at
{% endif %}
RETURN id(r) AS id, id(n) AS node, id(other) AS other, properties(r) AS properties
{%- if with_keys %}, n.{{ key | name }} AS key, other.{{ to_key | name }} AS other_key{% endif %}{% if is_drawn %},
       at.latitude AS latitude, at.longitude AS longitude{% endif +%}
