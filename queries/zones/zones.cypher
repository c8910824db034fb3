// One node for each of the region's zones. It is written before its members.
// `outline` is the outer ring of its largest piece, and `geometry` is all of it, as GeoJSON.
UNWIND $zones AS zone
MERGE (z:{{ zone_label | name }} { {% if tenant %}{{ tenant | name }}: $tenant, {% endif %}id: zone.id })
SET z.region = $region, z.size = zone.size, z.load = zone.load, z.capacity = zone.capacity, z.pieces = zone.pieces,
    z.centroid = zone.centroid, z.depot = zone.depot, z.outline = zone.outline, z.geometry = zone.geometry,
    z.load_by_kind = zone.load_by_kind
