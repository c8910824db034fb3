// The deliveries that may hold one of a region's ids, wherever they are now.
MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }} AND d.{{ cluster_id | name }} STARTS WITH $prefix
{% if count %}
RETURN count(*) AS holders
{% else %}
WITH d, {{ position("d") }} AS at
RETURN id(d) AS node, d.{{ key | name }} AS key, d.{{ cluster_id | name }} AS cluster_id,
       at.latitude AS latitude, at.longitude AS longitude,
       {% if selection == "property" %}coalesce(NOT {{ in_region("d") }}, false){% else %}false{% endif %} AS is_elsewhere
{% endif %}
