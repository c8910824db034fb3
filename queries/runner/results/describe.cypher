// What an error says of a node that a row must not name.
MATCH (n) WHERE id(n) = $node
RETURN labels(n) AS labels, n.{{ key | name }} AS key
{% if tenant %}
  , n.{{ tenant | name }} AS tenant
{% endif %}
{% if region_property %}
  , n.{{ region_property | name }} AS region
{% endif %}
