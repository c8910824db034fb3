// Describes the training. Without its own `randomSeed`, FastRP would give a prediction other vectors than the training had.
CALL gds.beta.pipeline.linkPrediction.create($pipeline) YIELD name AS created
CALL gds.beta.pipeline.linkPrediction.addNodeProperty($pipeline, 'fastRP', {
  mutateProperty: 'embedding',
  embeddingDimension: $dimensions,
{% if features %}
  featureProperties: ['features'],
  propertyRatio: 1.0,
{% endif %}
  iterationWeights: [0, 1, 1, 1],
  nodeSelfInfluence: 1,
  randomSeed: $seed
}) YIELD name AS embedded
CALL gds.beta.pipeline.linkPrediction.addFeature($pipeline, 'l2', {nodeProperties: ['embedding']}) YIELD name AS compared
CALL gds.beta.pipeline.linkPrediction.addLogisticRegression($pipeline, {penalty: 0.01, learningRate: 0.01}) YIELD name
RETURN count(*) AS pipelines
