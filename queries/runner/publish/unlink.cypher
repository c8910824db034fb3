{% from "runner/macros.cypher" import has_key %}
// Removes the stamp and the links of one batch of nodes, which makes them pending again.
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
WITH n, $keys[i] AS key
WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ has_key("n", key, "key") }}
REMOVE n.{{ properties[0] | name }}
FOREACH (link IN [(n)-[link:{{ type | name }}]->() | link] | DELETE link)
RETURN count(*) AS written
