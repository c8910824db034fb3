// Neo4j reuses node ids, so label, tenant and key are checked again.
UNWIND $rows AS row
MATCH (d) WHERE id(d) = row.node
WITH d, row
WHERE d:{{ label | name }} AND {{ in_tenant("d") }} AND d.{{ key | name }} = row.key
SET d.rank = row.score
RETURN count(*) AS written
