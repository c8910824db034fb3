// The events to snap. Add your own conditions here. An event is pending if it has no stamp or no link, or if it or its
// road has moved, which shows in the link's length.
// Returns: node, key, latitude, longitude
MATCH (e:{{ event_label | name }})
WHERE {{ in_tenant("e") }}
  AND {{ in_region("e") }}
WITH e, {{ position("e") }} AS at
WHERE $resnap <> 'none' OR e.{{ snap_run_id | name }} IS NULL OR NOT EXISTS {
  MATCH (e)-[link:{{ snapped_to | name }}]->(road)
  WITH link, road, CASE WHEN road.{{ road_location | name }} IS :: POINT THEN road.{{ road_location | name }} END AS there
{% if to == "segment" %}
  MATCH (road)-[:{{ road_type | name }}]-(other) WHERE other.{{ road_key | name }} = link.other_key
  WITH link, there, other.{{ road_location | name }} AS beyond
  WHERE coalesce(abs(link.metres - point.distance(at, link.foot)) < 0.01
    AND point.distance(there, link.foot) + point.distance(link.foot, beyond) < point.distance(there, beyond) + 0.001, true)
{% else %}
  WHERE coalesce(abs(link.metres - point.distance(at, there)) < 0.01, true)
{% endif %}
}
RETURN id(e) AS node, e.{{ key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude
