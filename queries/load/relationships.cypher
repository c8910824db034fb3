// Writes one batch. $columns has a list for each value: the start's keys, the end's, the relationship's, the rest.
// Returns the rows that do not name exactly one node at each end: row, starts, ends
UNWIND range(0, size($columns[0]) - 1) AS row
WITH row
{% for end in ends %}
  , COLLECT {
    MATCH (n:{{ end.label | name }})
    {% if end.index %}
    {# Right after the nodes' own load the statistics are stale, and the planner would read all of a tenant's for each row. #}
    USING INDEX n:{{ end.label | name }}({% for property in end.index %}{{ property | name }}{% if not loop.last %}, {% endif %}{% endfor %})
    {% endif %}
    WHERE {% for key in end["keys"] %}{% if not loop.first %} AND {% endif %}n.{{ key | name }} = $columns[{{ end.first + loop.index0 }}][row]{% endfor +%}
    {% if end.tenant %}
      AND n.{{ end.tenant | name }} = $tenants[{{ loop.index0 }}]
    {% endif %}
    RETURN n LIMIT 2
  } AS {% if loop.first %}starts{% else %}ends{% endif +%}
{% endfor %}
{% if not dry_run %}
FOREACH (a IN CASE WHEN size(starts) = 1 AND size(ends) = 1 THEN starts END |
  FOREACH (b IN ends |
    MERGE (a)-[r:{{ type | name }} {
      {% for key in keys %}
      {{ key.name | name }}: $columns[{{ first + loop.index0 }}][row]{% if not loop.last %},{% endif +%}
      {% endfor %}
    }]->(b)
    {% for property in others %}
    SET r.{{ property.name | name }} = $columns[{{ first + keys | length + loop.index0 }}][row]
    {% endfor %}
    {% if timestamp %}
    SET r.{{ timestamp | name }} = datetime()
    {% endif %}
  ))
{% endif %}
WITH row, size(starts) AS starts, size(ends) AS ends
WHERE starts <> 1 OR ends <> 1
RETURN row, starts, ends
