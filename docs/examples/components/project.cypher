MATCH (road:{{ road_label | name }})
OPTIONAL MATCH (road)-[:{{ road_type | name }}]->(next:{{ road_label | name }})
WITH gds.graph.project($graph, road, next) AS graph
RETURN graph.nodeCount AS nodes
