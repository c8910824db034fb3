// Deletes each group's losers, and gives its survivor the properties and labels that only they had. The
// losers are deleted before the survivor takes their values, which other constraints may cover. There is no
// DETACH, so a relationship that was not moved fails the transaction and is not lost.
UNWIND $merges AS merge
MATCH (survivor) WHERE id(survivor) = merge.survivor
WITH survivor, merge,
     COLLECT { UNWIND merge.losers AS loser MATCH (n) WHERE id(n) = loser RETURN n } AS losers,
     COLLECT { UNWIND merge.fills AS fill MATCH (n) WHERE id(n) = fill[1] RETURN [fill[0], n[fill[0]]] } AS fills
FOREACH (n IN losers | DELETE n)
FOREACH (fill IN fills | SET survivor[fill[0]] = fill[1])
FOREACH (name IN merge.labels | SET survivor:$(name))
