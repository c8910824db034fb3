// The deliveries that may hold one of a region's ids, wherever they are now.
MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }} AND d.{{ cluster_id | name }} STARTS WITH $prefix
{% if count %}
RETURN count(*) AS holders
{% else %}
RETURN id(d) AS node, d.{{ key | name }} AS key, d.{{ cluster_id | name }} AS cluster_id
{% endif %}
