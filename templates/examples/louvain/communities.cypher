// Returns each node's community. A node without relationships is a community of its own.
// Louvain has no random seed, and repeats its result only on a single thread.
CALL gds.louvain.stream($graph, {relationshipWeightProperty: 'weight', concurrency: 1})
YIELD nodeId, communityId
RETURN nodeId AS node, communityId AS community
