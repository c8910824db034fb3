// Creates the node whose lock is the lease, if it does not exist yet.
CYPHER replan=skip
MERGE (l:GdsrunLease {key: $key}) ON CREATE SET l.format = $format
