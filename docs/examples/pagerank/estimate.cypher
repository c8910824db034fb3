// Returns: bytes
MATCH (d) WHERE id(d) IN $nodes
WITH count(*) AS nodes, sum(COUNT { (d)-[:FOLLOWED_BY]->() }) AS relationships
CALL gds.pageRank.stream.estimate({
  nodeCount: nodes, relationshipCount: relationships, nodeProjection: '*', relationshipProjection: '*'
}, {}) YIELD bytesMax
RETURN 3 * bytesMax AS bytes
