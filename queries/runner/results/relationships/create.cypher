{% from "runner/macros.cypher" import has_key %}
// Creates one batch, after testing both ends again. $columns has a list for each property.
// The plan seeks by id whatever the statistics say, so it is kept while the relationships multiply.
CYPHER replan=skip
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
MATCH (other) WHERE id(other) = $others[i]
WITH n, other, i, $keys[i] AS key, $other_keys[i] AS other_key
WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }} AND {{ has_key("n", key, "key") }}
  AND other:{{ to | name }} AND coalesce({{ in_tenant("other") }}, true) AND {{ has_key("other", to_key, "other_key") }}
CREATE (n)-[:{{ type | name }} { {% for property in properties %}{{ property | name }}: $columns[{{ loop.index0 }}][i]{% if not loop.last %}, {% endif %}{% endfor %} }]->(other)
RETURN count(*) AS written
