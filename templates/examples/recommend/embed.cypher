// Gives each node of the projection a vector. Products that similar customers buy get similar vectors.
// The vectors stay in the projection, and are never stored.
CALL gds.fastRP.mutate($graph, {
  embeddingDimension: $dimensions,
  iterationWeights: [1.0, 1.0],
  randomSeed: $seed,
  concurrency: 1,
  mutateProperty: 'embedding'
}) YIELD nodePropertiesWritten
RETURN nodePropertiesWritten AS embedded
