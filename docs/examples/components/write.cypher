// Neo4j reuses node ids, so label and key are checked again.
UNWIND $rows AS row
MATCH (road) WHERE id(road) = row.node
WITH road, row
WHERE road:{{ road_label | name }} AND road.id = row.key
SET road.component = row.component
RETURN count(*) AS written
