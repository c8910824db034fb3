// Describes the training. Without its own `randomSeed`, or without `contextNodeLabels`, FastRP would give a prediction
// other vectors than the training had, and the classes would be little better than chance.
CALL gds.graph.list($graph) YIELD schemaWithOrientation AS schema
CALL gds.beta.pipeline.nodeClassification.create($pipeline) YIELD name AS created
CALL gds.beta.pipeline.nodeClassification.addNodeProperty($pipeline, 'fastRP', {
  mutateProperty: 'embedding',
  embeddingDimension: $dimensions,
{% if features %}
  featureProperties: ['features'],
  propertyRatio: 1.0,
{% endif %}
  iterationWeights: [0, 1, 1, 1],
  contextNodeLabels: keys(schema.nodes),
  randomSeed: $seed
}) YIELD name AS embedded
CALL gds.beta.pipeline.nodeClassification.selectFeatures($pipeline, 'embedding') YIELD name AS selected
CALL gds.beta.pipeline.nodeClassification.addLogisticRegression($pipeline, {
  penalty: 0.01, learningRate: 0.01, minEpochs: 100, maxEpochs: 100
}) YIELD name
RETURN count(*) AS pipelines
