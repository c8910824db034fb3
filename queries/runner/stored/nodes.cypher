// Nodes, and what each holds of a result. `among` says how they are found. With `only_counts`, they are counted.
{% if among == "nodes" %}
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
WITH n WHERE n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }}
{% elif among == "holding" %}
UNWIND $nodes AS node
MATCH (n) WHERE id(n) = node
WITH n WHERE n.{{ properties[0] | name }} IS NOT NULL OR COUNT { (n)-[:{{ type | name }}]->() } > 0
{% elif among == "keys" %}
MATCH (n:{{ label | name }})
WHERE n.{{ key | name }} IN $keys AND {% if may_be_shared %}coalesce({{ in_tenant("n") }}, true){% else %}{{ in_tenant("n") }}{% endif +%}
{% elif among == "holders" %}
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND (n.{{ properties[0] | name }} STARTS WITH $prefix OR n.{{ properties[0] | name }} IN $names)
{% else %}
MATCH (n:{{ label | name }})
WHERE {{ in_tenant("n") }} AND {{ in_region("n") }}
{% endif %}
{% if among == "results" %}
  AND ({% for property in properties %}n.{{ property | name }} IS NOT NULL{% if not loop.last %} OR {% endif %}{% endfor %})
{% endif %}
{% if only_counts %}
RETURN count(*) AS nodes
{% else %}
WITH n, {% if with_positions %}{{ position("n") }}{% else %}null{% endif %} AS at
RETURN id(n) AS node, n.{{ key | name }} AS key,
       [{% for property in properties %}n.{{ property | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS stored
{% if type %}
       , [(n)-[link:{{ type | name }}]->(other) | [other.{{ to_key | name }}, link.metres]
           + CASE WHEN link.foot IS NULL THEN [] ELSE [link.foot, link.other_key] END] AS links
{% endif %}
{% if with_positions %}
       , at.latitude AS latitude, at.longitude AS longitude
{% endif %}
{% endif %}
