// Setting `tenant` takes the node's lock, and shows early whether this account can write.
// A new scheme starts a new epoch in every region, and frees the results that this ledger no longer has.
CYPHER replan=skip
MERGE (t:GdsrunTenant {key: $key})
  ON CREATE SET t.job = $job, t.scheme = $scheme, t.description = $description
// Format 1 kept the claims of all regions on this node, where they are about to be replaced.
FOREACH (r IN CASE WHEN t.format = 1 THEN COLLECT { MATCH (r:GdsrunRegion {owner: $key}) RETURN r } END |
  SET r.claims = t.results)
SET t.format = $format, t.tenant = $tenant, t.results = $results
WITH t WHERE $replace AND t.scheme <> $scheme
SET t.scheme = $scheme, t.description = $description
WITH t
CALL () {
  MATCH (l:GdsrunLease {ledger: $key}) WHERE NOT l.key IN $claims
  DELETE l
}
MATCH (r:GdsrunRegion {owner: $key})
SET r.epoch = r.epoch + 1
