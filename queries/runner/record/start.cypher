// Creates the record of a run that writes.
CYPHER replan=skip
MERGE (r:GdsrunRun {id: $id})
SET r.format = $format, r.owner = $owner, r.job = $job, r.tenant = $tenant, r.holder = $holder,
    r.started_at = datetime(), r.regions = $regions, r.packed_regions = $packed_regions, r.written = 0
