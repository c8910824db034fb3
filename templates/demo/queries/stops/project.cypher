// The region's deliveries, each joined to its road node.
MATCH (d:Delivery)-[:SNAPPED_TO]->(road:DemoRoadNode)
WHERE {{ in_tenant("d") }} AND {{ in_region("d") }}
WITH gds.graph.project($graph, d, road) AS graph
RETURN graph.nodeCount AS nodes
