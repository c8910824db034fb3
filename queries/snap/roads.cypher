// The road nodes around one tile of events. Add your own conditions here, such as
//   AND road.kind <> 'motorway'
// A box is [west, south, east, north], and crosses ±180° if west is the greater. A node may come twice.
// Returns: node, key, latitude, longitude
UNWIND $boxes AS box
MATCH (road:{{ road_label | name }})
WHERE (point.withinBBox(road.{{ road_location | name }},
         point({longitude: box[0], latitude: box[1]}), point({longitude: box[2], latitude: box[3]}))
    OR point.withinBBox(road.{{ road_location | name }},
         point({longitude: box[0], latitude: box[1], height: -1e9}), point({longitude: box[2], latitude: box[3], height: 1e9})))
WITH road, road.{{ road_location | name }} AS at
RETURN id(road) AS node, road.{{ road_key | name }} AS key, at.latitude AS latitude, at.longitude AS longitude
