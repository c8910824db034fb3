// Returns: bytes
CALL gds.wcc.stream.estimate({
  nodeCount: COUNT { (:{{ road_label | name }}) } + 1, relationshipCount: COUNT { ()-[:{{ road_type | name }}]->() },
  nodeProjection: '*', relationshipProjection: '*'
}, {}) YIELD bytesMax
RETURN 3 * bytesMax AS bytes
