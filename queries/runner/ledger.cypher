CYPHER replan=skip
OPTIONAL MATCH (t:GdsrunTenant {key: $key})
OPTIONAL MATCH (r:GdsrunRegion {owner: $key}) WHERE r.state IN ['writing', 'complete']
WITH t, r ORDER BY r.region
RETURN t.format AS format, t.scheme AS scheme, t.description AS description, collect(r.region) AS regions,
       collect(CASE r.state WHEN 'writing' THEN r.region END) AS unfinished
