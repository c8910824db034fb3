// Records the ids that a write has chosen, so that a run which repeats an unfinished write chooses the same ones.
MATCH (r:GdsrunRegion {key: $key})
SET r.next_id = $next_id, r.pending_digest = $digest, r.pending_ids = $ids, r.summary = $summary
