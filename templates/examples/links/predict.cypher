// Returns the likeliest new partners of each node. A `sampleRate` below 1 searches as kNN does, and not through all pairs.
CALL gds.beta.pipeline.linkPrediction.predict.stream($graph, {
  modelName: $model,
  sampleRate: 0.9,
  topK: $suggestions,
  randomSeed: $seed,
  concurrency: 1
}) YIELD node1, node2, probability
WHERE probability > 0.5
RETURN node1 AS node, node2 AS other, round(max(probability), 2) AS probability
