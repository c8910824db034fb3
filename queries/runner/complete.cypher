// Marks a region's write as complete, and records what the run selected and with which overrides. The next run
// compares its selection with this, and `export` selects in the same way.
CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
SET r.state = 'complete', r.state_at = datetime(), r.state_by = r.run_id, r.points = $points, r.now = $now, r.sets = $sets
