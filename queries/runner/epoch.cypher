// Reads a region's epoch. A batch compares it with its lease's before it writes.
CYPHER replan=skip
OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN r.epoch AS epoch
