// Brings a region's node from format 1 to format 2. The history replaces the pending ids of an unfinished write, and
// whatever a job keeps for its next run is now in the summary.
MATCH (r:GdsrunRegion {key: $key, format: 1})
SET r.format = 2, r.summary = coalesce(r.summary, '{"radius_m":' + toString(r.radius_m) + '}')
REMOVE r.pending_digest, r.pending_ids, r.radius_m
