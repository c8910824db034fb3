// Returns the bytes of heap to reserve, which is about twice the measured peak of this job's steps.
// It covers building the projection, and the smaller graphs that Louvain makes of it.
MATCH (source) WHERE id(source) IN $nodes
WITH count(*) AS nodes, sum(COUNT { (source)-[:{{ relationship_type | name }}]->() }) AS relationships
RETURN 8000000 + 1000 * nodes + 100 * relationships AS bytes
