// The deliveries to cluster. Add your own conditions here, such as
//   AND d.delivered_at > $now - duration({days: $days})
// Returns: node, key, latitude, longitude, cluster_id. A further column `features`, a list of numbers
// scaled to metres, joins the position in every distance.
MATCH (d:{{ label | name }})
WHERE {{ in_tenant("d") }}
  AND {{ in_region("d") }}
WITH d, {{ position("d") }} AS at
RETURN id(d) AS node, d.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude,
       d.{{ cluster_id | name }} AS cluster_id
