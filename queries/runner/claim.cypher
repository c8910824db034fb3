// Starts a new epoch for a region's lease. Returns no row if the tenant's scheme has changed since this run checked
// it.
CYPHER replan=skip
MATCH (t:GdsrunTenant {key: $owner, scheme: $scheme})
MERGE (r:GdsrunRegion {key: $key})
  ON CREATE SET r.format = $format, r.owner = $owner, r.job = t.job, r.tenant = t.tenant, r.region = $region,
                r.state = 'new', r.epoch = 0
SET r.epoch = r.epoch + 1, r.run_id = $run_id, r.holder = $holder
RETURN r.epoch AS epoch, elementId(r) AS lease, elementId(t) AS ledger, r.state = 'writing' AS is_unfinished
