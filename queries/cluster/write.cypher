// Writes one batch of the deliveries whose cluster has changed; unassigned is null.
// Neo4j reuses node ids, so label, tenant and key are checked again.
// Returns: written
WITH datetime() AS now
UNWIND range(0, size($nodes) - 1) AS i
MATCH (d) WHERE id(d) = $nodes[i]
WITH now, d, i, $keys[i] AS key
WHERE d:{{ label | name }} AND {{ in_tenant("d") }}
  AND (d.{{ key | name }} = key OR key IS NULL AND d.{{ key | name }} IS NULL)
SET d.{{ cluster_id | name }} = $cluster_ids[i], d.{{ clustered_at | name }} = now
RETURN count(*) AS written
