// A tenant's ledgers, for one job or for all, each with all regions that it has ever had.
MATCH (t:GdsrunTenant {tenant: $tenant}) WHERE t.job = coalesce($job, t.job)
RETURN t.format AS format, t.key AS key, t.scheme AS scheme, t.job AS job,
       COLLECT { MATCH (r:GdsrunRegion {owner: t.key}) RETURN r.region ORDER BY r.region } AS regions
ORDER BY job
