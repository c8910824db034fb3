CYPHER replan=skip
UNWIND $keys AS key
MATCH (p:GdsrunPage {key: key})
RETURN key, p.bytes AS bytes
