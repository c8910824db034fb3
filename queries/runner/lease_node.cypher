CYPHER replan=skip
MERGE (l:GdsrunLease {key: $key}) ON CREATE SET l.format = $format
