OPTIONAL MATCH (r:GdsrunRegion {key: $key})
RETURN coalesce(r.holder, 'another run') AS holder
