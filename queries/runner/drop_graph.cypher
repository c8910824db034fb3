// An empty $database is the present one.
CALL gds.graph.drop($graph, false, $database) YIELD graphName
RETURN graphName
