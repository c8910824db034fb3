// Projects the partition's nodes, also those without relationships, and the relationships among them.
// The fixed order and the single thread give the same graph on every run.
MATCH (source) WHERE id(source) IN $nodes
WITH source ORDER BY source.{{ key | name }}
OPTIONAL MATCH (source)-[:{{ relationship_type | name }}]->(target) WHERE id(target) IN $nodes
WITH gds.graph.project($graph, source, target, {}, {readConcurrency: 1}) AS graph
RETURN graph.relationshipCount AS relationships
