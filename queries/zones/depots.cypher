// The depots, each of which gets one zone, with its key as the zone's id. As shipped there are none, and the
// zones lie where they serve best. To use yours, return them like this:
//   MATCH (depot:Depot {tenant_id: $tenant})
//   RETURN depot.id AS key, depot.location.latitude AS latitude, depot.location.longitude AS longitude,
//          depot.capacity AS capacity
// Returns: key, latitude, longitude, capacity. Where `open` chooses among them, a column `required` keeps one open.
RETURN null AS key, null AS latitude, null AS longitude, null AS capacity
LIMIT 0
