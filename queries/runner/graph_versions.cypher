CALL gds.graph.list() YIELD graphName, modificationTime, relationshipCount
RETURN DISTINCT graphName AS name, toString(modificationTime) + ' ' + relationshipCount AS version
