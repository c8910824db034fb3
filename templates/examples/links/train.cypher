// Trains on some of the relationships. The score is the area under the curve of precision and recall, on a tenth that GDS holds back.
CALL gds.beta.pipeline.linkPrediction.train($graph, {
  pipeline: $pipeline,
  modelName: $model,
  targetRelationshipType: 'LINK',
  randomSeed: $seed,
  concurrency: 1
}) YIELD modelInfo
RETURN modelInfo.metrics.AUCPR.test AS aucpr
