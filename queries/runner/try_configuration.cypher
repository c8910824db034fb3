// The runner puts an algorithm's name, and the map that a step gives it, in the place of the parameters.
CALL $procedure.estimate({
  nodeCount: 10, relationshipCount: 10, nodeProjection: '*', relationshipProjection: '*'
}, $configuration) YIELD bytesMax
RETURN bytesMax AS bytes
