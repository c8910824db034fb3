// Returns: node, key, component
CALL gds.graph.nodeProperty.stream($graph, 'component') YIELD nodeId, propertyValue
RETURN nodeId AS node, gds.util.asNode(nodeId).id AS key, propertyValue AS component
