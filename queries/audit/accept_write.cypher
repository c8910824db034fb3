MATCH (r:GdsrunRegion {state: 'writing', state_by: $run_id, region: $region})
SET r.state = 'complete'
