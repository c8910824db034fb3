// Reads the summary that the last run stored for each of a ledger's regions.
CYPHER replan=skip
MATCH (r:GdsrunRegion {owner: $key})
WHERE r.state IN ['writing', 'complete'] AND r.summary IS NOT NULL
RETURN r.region AS region, r.summary AS summary
