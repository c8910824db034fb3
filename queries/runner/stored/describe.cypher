// Describes a node that a result's row must not name, for the error message.
MATCH (n) WHERE id(n) = $node
RETURN labels(n) AS labels, n.{{ key | name }} AS key
{% if tenant %}
  , n.{{ tenant | name }} AS tenant
{% endif %}
{% if region_property %}
  , n.{{ region_property | name }} AS region
{% endif %}
