// What GDS expects knn.cypher to take, before any graph exists. The runner adds what this leaves out.
// Returns: bytes
CALL gds.knn.mutate.estimate({
  nodeCount: $sites, relationshipCount: 0, nodeProjection: '*', relationshipProjection: '*', nodeProperties: ['coord']
}, {
  nodeProperties: {coord: 'EUCLIDEAN'},
  topK: $top_k,
  sampleRate: $sample_rate,
  concurrency: 1,
  mutateRelationshipType: 'NEAREST',
  mutateProperty: 'similarity'
}) YIELD bytesMax
RETURN bytesMax AS bytes
