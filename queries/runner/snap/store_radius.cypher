CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
SET r.radius_m = $radius_m
