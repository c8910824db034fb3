// The deliveries of the last 30 days. With real dates, write d.delivered_at > $now - duration({days: 30}).
// Returns: node, key, latitude, longitude, cluster_id
MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }}
  AND {{ in_region("d") }}
  AND $today - 30 < d.day <= $today
WITH d, {{ position("d") }} AS at
RETURN id(d) AS node, d.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude,
       d.{{ cluster_id | name }} AS cluster_id
