// How many of a batch's nodes are still there.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN count(*) AS nodes
