// Finds communities among the mutual pairs. Any algorithm that returns these columns will do.
// Louvain has no seed, and repeats its result only at concurrency 1.
// Returns: site, community
CALL gds.louvain.stream($graph, {concurrency: 1}) YIELD nodeId, communityId
RETURN nodeId AS site, communityId AS community
