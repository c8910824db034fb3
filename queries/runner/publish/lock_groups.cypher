// Locks the nodes of groups that are about to be written or deleted, as lock_nodes.cypher does for members.
UNWIND $ids AS id
MATCH (c:{{ label | name }} {id: id})
WHERE {{ in_tenant("c") }}
SET c.gdsrun_lock = true
REMOVE c.gdsrun_lock
