// Deletes one batch. Neo4j reuses ids, so type and ends are tested again.
UNWIND range(0, size($ids) - 1) AS i
MATCH (n)-[r]->(other) WHERE id(r) = $ids[i]
WITH n, r, other, i
WHERE r:{{ type | name }} AND id(n) = $nodes[i] AND id(other) = $others[i]
  AND n:{{ label | name }} AND {{ in_tenant("n") }} AND {{ in_region("n") }}
DELETE r
RETURN count(*) AS written
