// Stores the radius with which a region's events were snapped.
CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
SET r.radius_m = $radius_m
