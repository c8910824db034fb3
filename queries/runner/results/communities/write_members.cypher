{% from "runner/macros.cypher" import has_key %}
// Writes one batch of the nodes whose community has changed; a null removes the id.
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
WITH n, i, $keys[i] AS key
WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ has_key("n", key, "key") }}
SET n.{{ property | name }} = $ids[i]
RETURN count(*) AS written
