// Projects the partition's nodes, and one undirected relationship for each linked pair.
// The fixed order and the single thread give the same graph on every run.
MATCH (source) WHERE id(source) IN $nodes
OPTIONAL MATCH (source)-[:{{ relationship_type | name }}]-(target) WHERE id(target) IN $nodes AND id(source) < id(target)
WITH DISTINCT source, target ORDER BY source.{{ key | name }}, target.{{ key | name }}
WITH gds.graph.project($graph, source, target, {
{% if features %}
  sourceNodeProperties: source {features: source.{{ features | name }}},
  targetNodeProperties: target {features: target.{{ features | name }}},
{% endif %}
  relationshipType: 'LINK'
}, {undirectedRelationshipTypes: ['*'], readConcurrency: 1}) AS graph
RETURN graph.relationshipCount / 2 AS relationships
