// The road segments that start in a box, for `snap` to segments and `zones` by road. Add your own conditions here, such as
//   AND road.highway <> 'motorway'
// `cost` is what driving the segment counts for, such as road.minutes. If `oneway` is true, it leads only from `node` to
// `other`. Where `from_osm` is true, a map gives OpenStreetMap's credit.
// $box is [west, south, east, north], and crosses ±180° if west is the greater.
// Returns: node, key, latitude, longitude, other, other_key, other_latitude, other_longitude, cost, oneway
MATCH (a:{{ road_label | name }})-[road:{{ road_type | name }}]->(b:{{ road_label | name }})
WHERE (point.withinBBox(a.{{ road_location | name }},
         point({longitude: $box[0], latitude: $box[1]}), point({longitude: $box[2], latitude: $box[3]}))
    OR point.withinBBox(a.{{ road_location | name }},
         point({longitude: $box[0], latitude: $box[1], height: -1e9}), point({longitude: $box[2], latitude: $box[3], height: 1e9})))
WITH a, road, b, a.{{ road_location | name }} AS here, b.{{ road_location | name }} AS there
RETURN id(a) AS node, a.{{ road_key | name }} AS key, here.latitude AS latitude, here.longitude AS longitude,
       id(b) AS other, b.{{ road_key | name }} AS other_key, there.latitude AS other_latitude, there.longitude AS other_longitude,
       road.metres AS cost, road.oneway AS oneway, road.osm_way IS NOT NULL AS from_osm
