// Tests whether a key tells apart the stored relationships between the load's two kinds of end node. It groups
// them for one start node at a time, so its memory does not grow with the type.
// Returns: relationships, keyed (how many have the key), ambiguous (whether two between the same nodes share
// a key)
MATCH (a:{{ ends[0].label | name }})
{% if ends[0].tenant %}
WHERE a.{{ ends[0].tenant | name }} = $tenants[0]
{% endif %}
CALL (a) {
  MATCH (a)-[r:{{ type | name }}]->(b:{{ ends[1].label | name }})
  {% if ends[1].tenant %}
  WHERE b.{{ ends[1].tenant | name }} = $tenants[1]
  {% endif %}
  WITH b, [{% for key in keys %}r.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key, count(*) AS copies
  RETURN copies, none(part IN key WHERE part IS NULL) AS has_key
}
RETURN sum(copies) AS relationships, sum(CASE WHEN has_key THEN copies ELSE 0 END) AS keyed,
       count(CASE WHEN has_key AND copies > 1 THEN 1 END) > 0 AS ambiguous
