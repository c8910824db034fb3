// Returns the bytes of heap to reserve. FastRP holds three vectors of floats for each node, and the training one of doubles.
MATCH (source) WHERE id(source) IN $nodes
WITH count(*) AS nodes, sum(COUNT { (source)-[:{{ relationship_type | name }}]->() }) AS relationships,
     {% if features %}coalesce(max(size(source.{{ features | name }})), 0){% else %}0{% endif %} AS features
RETURN 16000000 + nodes * (1000 + 24 * features + 40 * $dimensions) + 100 * relationships
       + 8 * features * $dimensions AS bytes
