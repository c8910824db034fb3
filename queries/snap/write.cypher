// Stamps one batch of events and replaces their links; an unmatched event's road is null. Only a link to a
// segment has a `foot`, its nearest point, and the `other_key` of its further end.
// Neo4j reuses node ids, so labels, tenant and keys are checked again. An event whose road has gone stays as it is.
// The plan seeks by id whatever the statistics say, so it is kept while the links multiply.
// Returns: written
CYPHER replan=skip
UNWIND range(0, size($nodes) - 1) AS i
MATCH (e) WHERE id(e) = $nodes[i]
OPTIONAL MATCH (road) WHERE id(road) = $roads[i]
WITH e, road, i, $keys[i] AS key, $road_keys[i] AS road_key
WHERE e:{{ event_label | name }} AND {{ in_tenant("e") }}
  AND (e.{{ key | name }} = key OR key IS NULL AND e.{{ key | name }} IS NULL)
  AND ($roads[i] IS NULL OR road:{{ road_label | name }} AND (road.{{ road_key | name }} = road_key OR road_key IS NULL))
// The stamp comes first, for its lock.
SET e.{{ snap_run_id | name }} = $run_id
FOREACH (old IN [(e)-[link:{{ snapped_to | name }}]->() | link] | DELETE old)
FOREACH (found IN CASE WHEN road IS NOT NULL THEN [road] END |
  CREATE (e)-[:{{ snapped_to | name }} {metres: $metres[i], foot: $feet[i], other_key: $other_keys[i], run_id: $run_id}]->(found))
RETURN count(*) AS written
