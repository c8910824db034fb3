// The fix for an unfinished write: marks the region as complete, and leaves its data as it is.
MATCH (r:GdsrunRegion {state: 'writing', state_by: $run_id, region: $region})
SET r.state = 'complete'
