// Lists the graphs in the catalog. Yielding only these columns keeps GDS from computing sizes and degrees.
CALL gds.graph.list() YIELD graphName, database, modificationTime, relationshipCount
RETURN graphName AS name, database, toString(modificationTime) + ' ' + toString(relationshipCount) AS version
