MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }}
WITH d, {{ position("d") }} AS at
RETURN id(d) AS node, d.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude,
       d.{{ property | name }} AS id{% if region_property %}, d.{{ region_property | name }} AS region{% endif %}
