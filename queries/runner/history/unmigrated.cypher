// The regions of a ledger whose result was stored in format 1, and has not been written since.
MATCH (r:GdsrunRegion {owner: $key, format: 1}) WHERE r.state IN ['writing', 'complete']
RETURN r.region AS region
