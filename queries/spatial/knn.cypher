// Joins each site to its nearest ones within the radius. GDS's default metric, cosine, ignores distance,
// and a seed holds only at concurrency 1.
// Returns: edges
CALL gds.knn.mutate($graph, {
  nodeProperties: {coord: 'EUCLIDEAN'},
  topK: $top_k,
  similarityCutoff: $cutoff,
  sampleRate: $sample_rate,
  deltaThreshold: $delta_threshold,
  randomJoins: $random_joins,
  initialSampler: 'randomWalk',
  randomSeed: $seed,
  concurrency: 1,
  mutateRelationshipType: 'NEAREST',
  mutateProperty: 'similarity'
}) YIELD relationshipsWritten
RETURN relationshipsWritten AS edges
