MATCH (e:{{ event_label | name }})
WHERE COUNT { (e)-[:{{ snapped_to | name }}]->() } > 1
{% if fix %}
REMOVE e.{{ snap_run_id | name }}
WITH e
MATCH (e)-[r:{{ snapped_to | name }}]->()
DELETE r
{% else %}
RETURN count(*) AS count
{% endif %}
