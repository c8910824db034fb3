// What GDS expects louvain.cypher to take, before any graph exists.
// Returns: bytes
CALL gds.louvain.stream.estimate({
  nodeCount: $sites, relationshipCount: $sites * $top_k, nodeProjection: '*', relationshipProjection: '*'
}, {concurrency: 1}) YIELD bytesMax
RETURN bytesMax AS bytes
