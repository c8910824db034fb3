// The region's deliveries, and the relationships that stay within it.
MATCH (d) WHERE id(d) IN $nodes
OPTIONAL MATCH (d)-[:FOLLOWED_BY]->(next) WHERE id(next) IN $nodes
WITH gds.graph.project($graph, d, next) AS graph
RETURN graph.relationshipCount AS relationships
