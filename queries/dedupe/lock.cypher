// Locks the nodes of a batch until its transaction ends, by a write that changes nothing.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node AND n:{{ label | name }}
SET n.{{ keys[0] | name }} = n.{{ keys[0] | name }}
