// Projects the partition's nodes, also those without relationships, and the relationships among them.
// A relationship without a weight counts as 1, and one whose weight is not above 0 links nothing.
// Louvain's result depends on the order of the nodes, so they are sorted and read by a single thread.
MATCH (source) WHERE id(source) IN $nodes
WITH source ORDER BY source.{{ key | name }}
OPTIONAL MATCH (source)-[link:{{ relationship_type | name }}]->(target) WHERE id(target) IN $nodes
// Multiplying fails on a weight that is stored as text, which a comparison would silently leave out.
WITH source, target, 1.0 * coalesce(link.{{ weight_property | name }}, 1) AS weight
WITH gds.graph.project(
  $graph, source, CASE WHEN weight > 0 THEN target END,
  {relationshipProperties: {weight: weight}},
  {undirectedRelationshipTypes: ['*'], readConcurrency: 1}
) AS graph
// GDS holds an undirected relationship once in each direction.
RETURN graph.relationshipCount / 2 AS relationships
