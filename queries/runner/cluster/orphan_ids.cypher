MATCH (d:{{ label | name }})
WHERE d.{{ cluster_id | name }} IS NOT NULL
WITH d.{{ cluster_id | name }} AS id, {% if tenant %}d.{{ tenant | name }} AS tenant, {% endif %}{% if fix %}collect(d){% else %}count(*){% endif %} AS holders
WHERE NOT EXISTS { (:{{ cluster_label | name }} {id: id{% if tenant %}, {{ tenant | name }}: tenant{% endif %}}) }
{% if fix %}
FOREACH (d IN holders | REMOVE d.{{ cluster_id | name }}, d.{{ clustered_at | name }})
{% else %}
RETURN sum(holders) AS count
{% endif %}
