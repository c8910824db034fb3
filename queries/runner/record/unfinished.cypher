// The regions whose last write began and has not ended.
MATCH (r:GdsrunRegion {state: 'writing'})
RETURN r.job AS job, r.tenant AS tenant, r.region AS region, r.state_by AS run_id
ORDER BY job, tenant, region
