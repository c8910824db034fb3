// Deletes some of the entries under a prefix that were replaced more than `$seconds` ago, or some of all if that is
// null. The oldest go first, so that those which stay have no gap.
CYPHER replan=skip
MATCH (e:GdsrunEntry) WHERE e.key STARTS WITH $prefix
  AND ($seconds IS NULL OR e.replaced_at < datetime() - duration({seconds: $seconds}))
WITH e ORDER BY e.number LIMIT 20
CALL (e) {
  MATCH (p:GdsrunPage) WHERE p.key STARTS WITH e.key + '/'
  DELETE p
}
DELETE e
RETURN count(*) AS deleted
