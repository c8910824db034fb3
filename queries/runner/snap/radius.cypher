// Reads the radius that the last snap run stored for a region.
CYPHER replan=skip
OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN r.radius_m AS radius_m
