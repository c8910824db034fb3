// The ledgers that have claimed these results of data without tenants.
CYPHER replan=skip
UNWIND $claims AS claim
MATCH (l:GdsrunLease {key: claim})
RETURN collect(l.ledger) AS ledgers
