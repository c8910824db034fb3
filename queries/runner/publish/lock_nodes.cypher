// Locks a batch of nodes, by a write that changes nothing. What is to be read under these locks needs a statement of
// its own, since Neo4j may read a property ahead of the clause that locks its node.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
SET n.gdsrun_lock = true
REMOVE n.gdsrun_lock
