// Returns: node, community
CALL gds.wcc.stream($graph) YIELD nodeId, componentId
WHERE gds.util.asNode(nodeId):Delivery
RETURN nodeId AS node, componentId AS community
