// The models that this database's regions keep.
CYPHER replan=skip
MATCH (r:GdsrunRegion) WHERE r.models IS NOT NULL
UNWIND r.models AS name
RETURN collect(name) AS names
