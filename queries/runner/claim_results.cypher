// The first ledger to claim a result keeps it, whatever a later run calls its tenant.
CYPHER replan=skip
UNWIND $claims AS claim
MERGE (l:GdsrunLease {key: claim}) ON CREATE SET l.format = $format, l.ledger = $key
RETURN collect(l.ledger) AS ledgers
