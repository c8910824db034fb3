// Sets a region's state, and records what its result was made from. The next run compares itself with that, and
// `export` selects in the same way. `next_id` never goes back, so that no id is given to a second group.
CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
SET r.state = $state, r.state_at = datetime(), r.state_by = r.run_id,
    r.summary = $summary, r.points = $points, r.now = $now, r.sets = $sets, r.recipe = $recipe, r.claims = $claims,
    r.models = coalesce($models, r.models), r.scores = coalesce($scores, r.scores),
    r.next_id = CASE WHEN $next_id > coalesce(r.next_id, 1) THEN $next_id ELSE r.next_id END
