// Keeps the newest records of one job and tenant, and those of live runs.
CYPHER replan=skip
MATCH (r:GdsrunRun {owner: $owner})
WITH r ORDER BY r.started_at DESC SKIP $keep
WITH r WHERE NOT r.id IN $live
CALL (r) {
  MATCH (b:GdsrunBatch {run: r.id})
  DELETE b
}
DELETE r
