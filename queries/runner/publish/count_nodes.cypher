// Counts how many of a batch's nodes still exist.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
RETURN count(*) AS nodes
