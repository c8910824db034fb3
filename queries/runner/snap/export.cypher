// The region's stamped events, each with its road if it has one.
MATCH (e:{{ event_label | name }})
WHERE {{ in_tenant("e") }} AND {{ in_region("e") }} AND e.{{ snap_run_id | name }} IS NOT NULL
OPTIONAL MATCH (e)-[link:{{ snapped_to | name }}]->(road)
WITH e, link, road, {{ position("e") }} AS at
RETURN e.{{ key | name }} AS key, road.{{ road_key | name }} AS road_key, link.metres AS metres,
       at.latitude AS latitude, at.longitude AS longitude
