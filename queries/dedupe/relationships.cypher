// Moves the relationships of the losers, which will be deleted, to their survivors. $survivors maps a loser's
// id, as text, to its survivor's. The old relationships are deleted before their copies are created, since a
// constraint may cover their properties.
UNWIND keys($survivors) AS loser
MATCH (n) WHERE id(n) = toInteger(loser)
MATCH (n)-[r]-()
WITH DISTINCT r
WITH collect(r) AS old,
     collect({type: type(r), properties: properties(r), from: id(startNode(r)), to: id(endNode(r))}) AS copies
FOREACH (r IN old | DELETE r)
WITH copies
UNWIND copies AS copy
MATCH (a) WHERE id(a) = coalesce($survivors[toString(copy.from)], copy.from)
MATCH (b) WHERE id(b) = coalesce($survivors[toString(copy.to)], copy.to)
CREATE (a)-[r:$(copy.type)]->(b)
SET r = copy.properties
