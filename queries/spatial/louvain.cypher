// Finds communities among the mutual pairs. Any algorithm that returns these columns will do.
// Louvain has no seed, and repeats its result only at concurrency 1. Three iterations a level reach the
// modularity of the default ten on such graphs, in half the time.
// Returns: site, community
CALL gds.louvain.stream($graph, {maxIterations: 3, concurrency: 1}) YIELD nodeId, communityId
RETURN nodeId AS site, communityId AS community
