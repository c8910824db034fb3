// Sets a region's state to 'writing' or 'retired'.
CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
SET r.state = $state, r.state_at = datetime(), r.state_by = r.run_id
