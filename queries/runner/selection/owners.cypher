// Counts the nodes of a list, or all nodes of a graph, by their tenant and by whether they are in another region.
{% if of_graph %}
CALL gds.degree.stream($graph, {concurrency: 1}) YIELD nodeId AS node
{% else %}
UNWIND $nodes AS node
{% endif %}
MATCH (n) WHERE id(n) = node
RETURN {% if tenant %}n.{{ tenant | name }}{% else %}$tenant{% endif %} AS tenant,
       coalesce({{ in_tenant("n") }}, false) AS is_own,
       {% if selection == "property" %}coalesce(NOT {{ in_region("n") }}, false){% else %}false{% endif %} AS is_elsewhere,
       count(*) AS nodes
