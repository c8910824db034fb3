CYPHER replan=skip
OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN r.epoch AS epoch
