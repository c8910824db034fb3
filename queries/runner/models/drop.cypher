{% if is_pipeline %}
CALL gds.pipeline.drop($name, false) YIELD pipelineName AS name
{% else %}
CALL gds.model.drop($name, false) YIELD modelName AS name
{% endif %}
RETURN name
