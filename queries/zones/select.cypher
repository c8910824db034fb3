// The deliveries to divide into zones. Add your own conditions here, such as
//   AND d.delivered_at > $now - duration({days: $days})
// Returns: node, key, latitude, longitude, zone_id. A further column `weight`, such as minutes or kilograms,
// is what `capacity` limits. Without it each delivery counts 1. A column `pinned` names a zone that the delivery must be in.
MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }}
  AND {{ in_region("d") }}
WITH d, {{ position("d") }} AS at
RETURN id(d) AS node, d.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude,
       d.{{ zone_id | name }} AS zone_id
