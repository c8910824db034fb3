// Lists the pipelines and models in the catalogs that this account can see. A pipeline has no `kind`.
CALL gds.pipeline.list() YIELD pipelineName
RETURN pipelineName AS name, null AS kind
UNION ALL
CALL gds.model.list() YIELD modelName, modelType
RETURN modelName AS name, toLower(modelType) AS kind
