// Deletes the pages under some prefixes that are not among `$kept`.
CYPHER replan=skip
UNWIND $prefixes AS prefix
MATCH (p:GdsrunPage) WHERE p.key STARTS WITH prefix AND NOT p.key IN $kept
WITH DISTINCT p
DELETE p
