// Returns each node's component. A node without relationships is a component of its own.
// GDS's numbers mean nothing from one run to the next; gdsrun replaces them with stable ids.
CALL gds.wcc.stream($graph, {concurrency: 1}) YIELD nodeId, componentId
RETURN nodeId AS node, componentId AS community
