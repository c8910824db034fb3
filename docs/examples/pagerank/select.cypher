// Returns: node, key, latitude, longitude
MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }} AND {{ in_region("d") }}
WITH d, {{ position("d") }} AS at
RETURN id(d) AS node, d.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude
