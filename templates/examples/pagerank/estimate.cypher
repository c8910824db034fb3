// Returns the bytes of heap to reserve, which is about twice the measured peak of this job's steps.
// The peak comes while the projection is built, which GDS's own estimates leave out.
MATCH (source) WHERE id(source) IN $nodes
WITH count(*) AS nodes, sum(COUNT { (source)-[:{{ relationship_type | name }}]->() }) AS relationships
RETURN 8000000 + 600 * nodes + 40 * relationships AS bytes
