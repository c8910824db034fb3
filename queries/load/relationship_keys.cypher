// Tests a key on the type's first relationships, as far as they join the two ends.
// Returns: relationships, keyed (those that have the key), ambiguous (whether two of one pair have the same key)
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
