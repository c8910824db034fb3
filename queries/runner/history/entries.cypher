// The newest entries whose keys begin with a prefix: those of one region, or of a whole ledger.
CYPHER replan=skip
MATCH (e:GdsrunEntry) WHERE e.key STARTS WITH $prefix
WITH e ORDER BY e.number DESC LIMIT $limit
RETURN e.format AS format, e.region AS region, e.number AS number, e.recorded_at.epochMillis AS recorded,
       e.about AS about, e.pages AS pages
