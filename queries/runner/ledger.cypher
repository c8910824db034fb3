// Reads a ledger: the stored scheme of one job and tenant, and the regions that may hold results.
CYPHER replan=skip
OPTIONAL MATCH (t:GdsrunTenant {key: $key})
RETURN t.format AS format, t.scheme AS scheme, t.description AS description, coalesce(t.results, []) AS results,
       COLLECT {
         MATCH (r:GdsrunRegion {owner: $key}) WHERE r.state IN ['writing', 'complete']
         RETURN {name: r.region, format: r.format, is_unfinished: r.state = 'writing', written_at: toString(r.state_at),
                 last_run: {points: r.points, now: r.now, sets: coalesce(r.sets, []), recipe: r.recipe,
                            claims: coalesce(r.claims, CASE WHEN t.format = 1 THEN t.results END, [])}}
         ORDER BY r.region
       } AS regions
