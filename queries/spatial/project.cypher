// One node for each distinct position. The unit is a degree of latitude, in every direction.
// A part that is too tall for one longitude scale is not $flat, and is placed on the sphere instead.
// $hints names a few earlier sites near each. kNN starts from them, which more than halves its time.
UNWIND range(0, size($latitudes) - 1) AS site
WITH site, $latitudes[site] AS latitude, $longitudes[site] AS longitude
WITH site, CASE WHEN $flat THEN [latitude, longitude * $lon_scale]
                ELSE [degrees(cos(radians(latitude)) * cos(radians(longitude))),
                      degrees(cos(radians(latitude)) * sin(radians(longitude))),
                      degrees(sin(radians(latitude)))]
           END + [column IN $features | column[site]] AS coord
WITH site, {sourceNodeProperties: {coord: coord}, targetNodeProperties: null, relationshipType: 'HINT'} AS data
UNWIND CASE $hints[site] WHEN [] THEN [null] ELSE $hints[site] END AS hint
WITH gds.graph.project($graph, site, hint, data, {undirectedRelationshipTypes: ['*'], readConcurrency: 1}) AS graph
RETURN graph.nodeCount AS sites
