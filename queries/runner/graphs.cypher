// Yielding no more than this keeps GDS from computing sizes and degrees.
CALL gds.graph.list() YIELD graphName, database
RETURN graphName AS name, database
