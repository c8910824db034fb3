// A write that changes nothing, for its locks.
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node AND n:{{ label | name }}
SET n.{{ keys[0] | name }} = n.{{ keys[0] | name }}
