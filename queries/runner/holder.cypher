// Names the run that last took a region's lease, for the message that the region is busy.
OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN coalesce(r.holder, 'another run') AS holder
