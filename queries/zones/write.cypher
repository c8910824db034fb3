// Writes one batch of the deliveries whose zone has changed. It is null for one that is no longer selected.
// Neo4j reuses node ids, so label, tenant and key are checked again.
// Returns: written
UNWIND range(0, size($nodes) - 1) AS i
MATCH (d) WHERE id(d) = $nodes[i]
WITH d, i, $keys[i] AS key
WHERE d:{{ label | name }} AND {{ in_tenant("d") }}
  AND (d.{{ key | name }} = key OR key IS NULL AND d.{{ key | name }} IS NULL)
SET d.{{ zone_id | name }} = $zone_ids[i]
RETURN count(*) AS written
