// Takes a lease's lock. The write is there only for that lock, and is never committed.
CYPHER replan=skip
MATCH (l:GdsrunLease {key: $key})
SET l.run_id = $run_id
