{# Until the job has drawn a zone for a tenant, that tenant's ids are the user's own, and no fault. #}
MATCH (z:{{ zone_label | name }}) WHERE z.pieces IS NOT NULL
WITH DISTINCT {% if tenant %}z.{{ tenant | name }}{% else %}true{% endif %} AS tenant
MATCH (d:{{ label | name }})
WHERE d.{{ zone_id | name }} IS NOT NULL{% if tenant %} AND d.{{ tenant | name }} = tenant{% endif %}

WITH d.{{ zone_id | name }} AS id, tenant, {% if fix %}collect(d){% else %}count(*){% endif %} AS holders
WHERE NOT EXISTS { (:{{ zone_label | name }} {id: id{% if tenant %}, {{ tenant | name }}: tenant{% endif %}}) }
{% if fix %}
FOREACH (d IN holders | REMOVE d.{{ zone_id | name }})
{% else %}
RETURN sum(holders) AS count
{% endif %}
