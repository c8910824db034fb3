{% from "runner/macros.cypher" import has_key %}
// Creates, updates or deletes one batch of relationships, after testing both ends again. New ones have a list for each
// property in `$columns`. A stored one is found by its id, since others may have added theirs to the same pair. It keeps
// the properties that `$values` do not name, and loses its exact copies.
// The plan seeks by id whatever the statistics say, so it is kept while the relationships multiply.
CYPHER replan=skip
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
MATCH (other) WHERE id(other) = $others[i]
WITH n, other, i, $keys[i] AS key, $other_keys[i] AS other_key
WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }} AND {{ has_key("n", key, "key") }}
  AND other:{{ to | name }} AND {{ has_key("other", to_key, "other_key") }}
{% if action == "create" %}
  AND coalesce({{ in_tenant("other") }}, true)
CREATE (n)-[:{{ type | name }} { {% for property in properties %}{{ property | name }}: $columns[{{ loop.index0 }}][i]{% if not loop.last %}, {% endif %}{% endfor %} }]->(other)
{% else %}
WITH i, [(n)-[r:{{ type | name }}]->(other) | r] AS stored
WITH i, stored, [r IN stored WHERE id(r) = $relationships[i]][0] AS own
WHERE own IS NOT NULL
FOREACH (copy IN [r IN stored WHERE r <> own AND properties(r) = properties(own)] | DELETE copy)
{% if action == "update" %}
SET own += $values[i]
{% else %}
DELETE own
{% endif %}
{% endif %}
RETURN count(*) AS written
