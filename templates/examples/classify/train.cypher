// Trains on the nodes whose class is known. GDS holds 30% of them back, and the accuracy is the share of those that it gets right.
CALL gds.beta.pipeline.nodeClassification.train($graph, {
  pipeline: $pipeline,
  modelName: $model,
  targetNodeLabels: ['Known'],
  targetProperty: 'class',
  metrics: ['ACCURACY'],
  randomSeed: $seed,
  concurrency: 1
}) YIELD modelInfo
RETURN modelInfo.metrics.ACCURACY.test AS accuracy
