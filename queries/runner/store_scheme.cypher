// Setting `tenant` takes the node's lock, and shows early whether this account can write.
CYPHER replan=skip
MERGE (t:GdsrunTenant {key: $key})
  ON CREATE SET t.format = $format, t.job = $job, t.scheme = $scheme, t.description = $description
SET t.tenant = $tenant
WITH t WHERE $replace AND t.scheme <> $scheme
SET t.scheme = $scheme, t.description = $description
WITH t
MATCH (r:GdsrunRegion {owner: $key})
SET r.epoch = r.epoch + 1
