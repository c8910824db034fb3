// Drops a graph if it exists. An empty $database means the connection's database.
CALL gds.graph.drop($graph, false, $database) YIELD graphName
RETURN graphName
