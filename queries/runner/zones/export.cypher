MATCH (z:{{ zone_label | name }})
WHERE {{ in_tenant("z") }} AND z.region IS NOT NULL AND z.centroid IS NOT NULL AND z.geometry IS NOT NULL
RETURN toString(z.id) AS id, toString(z.region) AS region, coalesce(z.size, 0) AS size,
       coalesce(toFloat(z.load), 0.0) AS load, coalesce(toFloat(z.capacity), 0.0) AS capacity, coalesce(z.pieces, 1) AS pieces,
       [z.centroid.longitude, z.centroid.latitude] AS centroid,
       [at IN [z.depot] WHERE at IS NOT NULL | [at.longitude, at.latitude]][0] AS depot,
       [corner IN coalesce(z.outline, []) | [corner.longitude, corner.latitude]] AS outline, z.geometry AS geometry
ORDER BY region, size DESC, id
