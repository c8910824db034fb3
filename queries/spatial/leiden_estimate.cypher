// What GDS expects leiden.cypher to take, before any graph exists.
// Returns: bytes
CALL gds.leiden.stream.estimate({
  nodeCount: $sites, relationshipCount: $sites * $top_k, nodeProjection: '*',
  relationshipProjection: {NEAR: {type: '*', orientation: 'UNDIRECTED'}}
}, {concurrency: 1}) YIELD bytesMax
RETURN bytesMax AS bytes
