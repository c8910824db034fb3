// Returns each node's score. A node that nothing points to gets the lowest one, which is 1 - $damping.
// GDS's default of 20 iterations stops up to 4% short. Several threads would add in a different order each time.
CALL gds.pageRank.stream($graph, {dampingFactor: $damping, maxIterations: 200, concurrency: 1})
YIELD nodeId, score
RETURN nodeId AS node, round(score, $decimals) AS pagerank
