// What the last write left on a region's own node. There is no row before the region's first lease.
CYPHER replan=skip
MATCH (r:GdsrunRegion {key: $key})
RETURN r.format AS format, r.state AS state, r.state_by AS written_by, toString(r.state_at) AS written_at,
       coalesce(r.next_id, 1) AS next_id, {models: coalesce(r.models, []), scores: coalesce(r.scores, '')} AS kept,
       {summary: r.summary, points: r.points, now: r.now, sets: coalesce(r.sets, []), recipe: r.recipe,
        claims: coalesce(r.claims, [])} AS last_run
