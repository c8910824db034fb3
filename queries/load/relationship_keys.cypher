// Tests whether a key tells relationships apart. It samples the type's first relationships, and keeps those
// between the load's two kinds of end node.
// Returns: relationships, keyed (how many have the key), ambiguous (whether two between the same nodes share
// a key)
MATCH (a)-[r:{{ type | name }}]->(b)
WITH a, r, b LIMIT 10000
WITH a, r, b
WHERE true
{% for end in ends %}
  {% set node = "a" if loop.first else "b" %}
  AND {{ node | name }}:{{ end.label | name }}
  {% if end.tenant %}
  AND {{ node | name }}.{{ end.tenant | name }} = $tenants[{{ loop.index0 }}]
  {% endif %}
{% endfor %}
WITH a, b, [{% for key in keys %}r.{{ key | name }}{% if not loop.last %}, {% endif %}{% endfor %}] AS key, count(*) AS copies
WITH copies, none(part IN key WHERE part IS NULL) AS has_key
RETURN sum(copies) AS relationships, sum(CASE WHEN has_key THEN copies ELSE 0 END) AS keyed,
       count(CASE WHEN has_key AND copies > 1 THEN 1 END) > 0 AS ambiguous
