// Returns: node, key, score
CALL gds.pageRank.stream($graph, {dampingFactor: $damping}) YIELD nodeId, score
RETURN nodeId AS node, gds.util.asNode(nodeId).{{ key | name }} AS key, score
