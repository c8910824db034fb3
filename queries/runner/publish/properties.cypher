{% from "runner/macros.cypher" import has_key %}
// Writes one batch. $columns has a list for each property, in which a null removes it.
// A node that has left the region since it was read is another run's by now.
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
WITH n, i, $keys[i] AS key
WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }} AND {{ has_key("n", key, "key") }}
SET {% for property in properties %}n.{{ property | name }} = $columns[{{ loop.index0 }}][i]{% if not loop.last %}, {% endif %}{% endfor +%}
RETURN count(*) AS written
