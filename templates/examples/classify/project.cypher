// Projects all the partition's nodes. GDS wants a class as a number, so each gets its place among the sorted classes.
// The fixed order and the single thread give the same graph on every run.
{% macro labels(node) %}CASE WHEN {{ node | name }}.{{ class | name }} IS NULL THEN 'Unknown' ELSE 'Known' END{% endmacro %}
{% macro properties(node) -%}
{{ node | name }} {
    class: coalesce([at IN range(0, size(classes) - 1) WHERE classes[at] = {{ node | name }}.{{ class | name }}][0], -1)
    {%- if features %}, features: {{ node | name }}.{{ features | name }}{% endif %}}
{%- endmacro %}
MATCH (node) WHERE id(node) IN $nodes
WITH DISTINCT node.{{ class | name }} AS class ORDER BY class
WITH collect(class) AS classes
MATCH (source) WHERE id(source) IN $nodes
WITH classes, source ORDER BY source.{{ key | name }}
OPTIONAL MATCH (source)-[:{{ relationship_type | name }}]->(target) WHERE id(target) IN $nodes
WITH gds.graph.project($graph, source, target, {
  sourceNodeLabels: {{ labels("source") }},
  targetNodeLabels: {{ labels("target") }},
  sourceNodeProperties: {{ properties("source") }},
  targetNodeProperties: {{ properties("target") }}
}, {undirectedRelationshipTypes: ['*'], readConcurrency: 1}) AS graph
RETURN graph.relationshipCount / 2 AS relationships
