MATCH (c:{{ cluster_label | name }})
WHERE {{ in_tenant("c") }} AND c.region IS NOT NULL AND c.centroid IS NOT NULL
RETURN toString(c.id) AS id, toString(c.region) AS region, coalesce(c.size, 0) AS size,
       [c.centroid.longitude, c.centroid.latitude] AS centroid,
       [corner IN coalesce(c.outline, []) | [corner.longitude, corner.latitude]] AS outline
ORDER BY region, size DESC, id
