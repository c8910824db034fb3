{% from "runner/macros.cypher" import has_key %}
// Creates, updates or deletes one batch of relationships, after testing both ends again. An update leaves one
// relationship for each pair. `$columns` has a list for each property.
// The plan seeks by id whatever the statistics say, so it is kept while the relationships multiply.
CYPHER replan=skip
UNWIND range(0, size($nodes) - 1) AS i
MATCH (n) WHERE id(n) = $nodes[i]
MATCH (other) WHERE id(other) = $others[i]
WITH n, other, i, $keys[i] AS key, $other_keys[i] AS other_key
WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }} AND {{ has_key("n", key, "key") }}
  AND other:{{ to | name }} AND {{ has_key("other", to_key, "other_key") }}
{% set values %}{ {% for property in properties %}{{ property | name }}: $columns[{{ loop.index0 }}][i]{% if not loop.last %}, {% endif %}{% endfor %} }{% endset %}
{% if action == "create" %}
  AND coalesce({{ in_tenant("other") }}, true)
CREATE (n)-[:{{ type | name }} {{ values }}]->(other)
{% else %}
WITH i, [(n)-[r:{{ type | name }}]->(other) | r] AS stored
WHERE stored <> []
{% if action == "update" %}
FOREACH (r IN stored[..1] | SET r = {{ values }})
FOREACH (r IN stored[1..] | DELETE r)
{% else %}
FOREACH (r IN stored | DELETE r)
{% endif %}
{% endif %}
RETURN count(*) AS written
