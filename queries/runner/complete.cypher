// What a run selected, and with which overrides: the next run compares with it, and `export` selects alike.
CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
SET r.state = 'complete', r.state_at = datetime(), r.state_by = r.run_id, r.points = $points, r.now = $now, r.sets = $sets
