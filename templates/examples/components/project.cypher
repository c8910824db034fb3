// Projects the partition's nodes, also those without relationships, and the relationships among them.
// The components are the same in any order, so the nodes are not sorted.
MATCH (source) WHERE id(source) IN $nodes
OPTIONAL MATCH (source)-[:{{ relationship_type | name }}]->(target) WHERE id(target) IN $nodes
WITH gds.graph.project($graph, source, target, {}, {readConcurrency: 1}) AS graph
RETURN graph.relationshipCount AS relationships
