// Never committed: the write is there for its lock.
MATCH (l:GdsrunLease {key: $key})
SET l.run_id = $run_id
