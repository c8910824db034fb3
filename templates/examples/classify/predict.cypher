// Returns the likeliest class of each node that has none, and its probability. Rounding spares writes of tiny changes.
MATCH (node) WHERE id(node) IN $nodes
WITH DISTINCT node.{{ class | name }} AS class ORDER BY class
WITH collect(class) AS classes, collect(class IS NULL) AS are_unknown
WHERE true IN are_unknown
CALL gds.beta.pipeline.nodeClassification.predict.stream($graph, {
  modelName: $model,
  targetNodeLabels: ['Unknown'],
  includePredictedProbabilities: true,
  concurrency: 1
}) YIELD nodeId, predictedClass, predictedProbabilities
RETURN nodeId AS node, classes[predictedClass] AS predicted,
       round(reduce(best = 0.0, share IN predictedProbabilities | CASE WHEN share > best THEN share ELSE best END), 2) AS confidence
