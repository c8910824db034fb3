// With merge = false, once clusters are stored, this stands for louvain.cypher or leiden.cypher, and goes on from them.
// Returns: site, community
{% if algorithm == "leiden" %}
CALL gds.leiden.stream($graph, {seedProperty: 'start', randomSeed: $seed, concurrency: 1})
{% else %}
CALL gds.louvain.stream($graph, {seedProperty: 'start', maxIterations: 3, concurrency: 1})
{% endif %}
YIELD nodeId, communityId
RETURN nodeId AS site, communityId AS community
