// Never committed: the write is there for its lock.
CYPHER replan=skip
MATCH (l:GdsrunLease {key: $key})
SET l.run_id = $run_id
