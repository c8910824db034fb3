// With algorithm = "leiden", this stands for louvain.cypher. Its seed holds only at concurrency 1.
// Returns: site, community
CALL gds.leiden.stream($graph, {randomSeed: $seed, concurrency: 1}) YIELD nodeId, communityId
RETURN nodeId AS site, communityId AS community
