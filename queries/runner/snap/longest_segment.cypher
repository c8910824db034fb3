// How far from an event a segment may start, and still pass by it.
MATCH (a:{{ road_label | name }})-[:{{ road_type | name }}]->(b:{{ road_label | name }})
WITH a.{{ road_location | name }} AS here, b.{{ road_location | name }} AS there
RETURN coalesce(max(CASE WHEN here IS :: POINT AND there IS :: POINT THEN point.distance(here, there) END), 0.0) AS metres
