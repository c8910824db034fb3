// The stored relationships that start in a partition, or at the nodes with some `$keys`.
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND {% if among == "keys" %}n.{{ key | name }} IN $keys{% else %}{{ in_region("n") }}{% endif +%}
MATCH (n)-[r:{{ type | name }}]->(other:{{ to | name }})
WITH n, r, other, {% if with_positions %}{{ position("n") }}{% else %}null{% endif %} AS at
RETURN id(n) AS node, n.{{ key | name }} AS key, id(other) AS other, other.{{ to_key | name }} AS other_key,
       id(r) AS relationship, properties(r) AS stored{% if with_positions %}, at.latitude AS latitude, at.longitude AS longitude{% endif +%}
