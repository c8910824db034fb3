// Keeps only pairs that chose each other, in a second graph. A similarity is above 0.5 and at most 1, so
// just those sum to more than 1. At a higher concurrency the nodes' order, and so the result, would vary.
// Returns: edges
CALL gds.graph.relationships.toUndirected($graph, {
  relationshipType: 'NEAREST',
  mutateRelationshipType: 'NEAR',
  aggregation: 'SUM',
  concurrency: 1
}) YIELD relationshipsWritten
CALL gds.graph.filter($mutual_graph, $graph, '*', 'r:NEAR AND r.similarity > 1.0', {concurrency: 1})
YIELD relationshipCount
RETURN relationshipCount / 2 AS edges
