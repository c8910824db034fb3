// The bytes that a graph holds. A JVM that hides its objects' sizes gives -1, and the size is then estimated from
// counts.
CALL gds.graph.list($graph) YIELD sizeInBytes, nodeCount, relationshipCount
RETURN sum(CASE WHEN sizeInBytes >= 0 THEN sizeInBytes ELSE 128 * nodeCount + 32 * relationshipCount END) AS bytes
