//! Writes clusters as an RFC 7946 feature collection. Every geometry is a `MultiPolygon`, since QGIS splits a
//! file of mixed types into layers.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use geo::orient::Direction;
use geo::{
    Area, BooleanOps, BoundingRect, ConvexHull, Coord, LineString, MapCoords, Orient, Polygon, Rect,
    Validation, Vector2DOps,
};
use serde::Serialize;

use crate::geo::{Bounds, Pole, Position, Unflattened};
use crate::results::picture::{Cluster, Filling};

/// How far an outline that is only a point or a line is widened on each side, in degrees. This is about half
/// a metre.
const MARGIN: f64 = 5e-6;

#[derive(Serialize)]
#[serde(tag = "type")]
struct Feature<'a> {
    properties: FeatureProperties<'a>,
    geometry: MultiPolygon,
}

#[derive(Serialize)]
struct FeatureProperties<'a> {
    id: &'a str,
    tenant: &'a str,
    region: &'a str,
    size: u64,
    centroid_latitude: f64,
    centroid_longitude: f64,
    #[serde(flatten)]
    zone: Option<ZoneProperties>,
}

#[derive(Serialize)]
struct ZoneProperties {
    load: f64,
    capacity: f64,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    load_by_kind: BTreeMap<String, Filling>,
    pieces: u64,
    depot_latitude: Option<f64>,
    depot_longitude: Option<f64>,
}

#[derive(Serialize)]
#[serde(tag = "type")]
struct MultiPolygon {
    coordinates: Vec<Vec<Vec<Position>>>,
}

/// Writes the clusters as a feature collection, with one feature on each line. Output is buffered.
pub fn write(out: impl Write, tenant: &str, clusters: &[Cluster]) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    out.write_all(br#"{"type":"FeatureCollection","features":["#)?;
    for (at, cluster) in clusters.iter().enumerate() {
        let Cluster { id, region, size, centroid: [centroid_longitude, centroid_latitude], .. } = cluster;
        let properties = FeatureProperties {
            id,
            tenant,
            region,
            size: *size,
            centroid_latitude: *centroid_latitude,
            centroid_longitude: *centroid_longitude,
            zone: cluster.zone.as_ref().map(|zone| ZoneProperties {
                load: zone.load,
                capacity: zone.capacity,
                load_by_kind: zone.kinds.clone(),
                pieces: zone.pieces,
                depot_latitude: zone.depot.map(|[_, latitude]| latitude),
                depot_longitude: zone.depot.map(|[longitude, _]| longitude),
            }),
        };
        let coordinates = match &cluster.zone {
            Some(zone) => zone.polygons.clone(),
            None => pieces(cluster).iter().map(|piece| vec![ring(piece)]).collect(),
        };
        out.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &Feature { properties, geometry: MultiPolygon { coordinates } })?;
    }
    out.write_all(b"\n]}\n")?;
    out.flush()
}

/// Returns the cluster's area as valid polygons within ±180°.
fn pieces(cluster: &Cluster) -> Vec<Polygon> {
    let outline = if cluster.outline.is_empty() { &[cluster.centroid][..] } else { &cluster.outline };
    let outline: Vec<_> = outline.iter().copied().filter(|[x, y]| x.is_finite() && y.is_finite()).collect();
    let Some(pole) = Bounds::around(outline.iter().copied()).and_then(Pole::amid) else {
        let unwrapped = outline.iter().map(|&[x, y]| [x + 360.0 * ((outline[0][0] - x) / 360.0).round(), y]);
        return cut(area(unwrapped));
    };
    let from_above = area(outline.iter().map(|&corner| pole.flatten(corner)));
    let corners: Vec<_> = from_above.exterior().lines().map(|edge| edge.start.into()).collect();
    match pole.unflatten(&corners) {
        Unflattened::Ring(ring) => cut(Polygon::new(ring.into(), Vec::new())),
        Unflattened::Cap(ring) => one_turn(&Polygon::new(ring.into(), Vec::new()), 0.0),
    }
}

/// Returns the outline as a polygon if that is valid, or else its convex hull with a margin.
fn area(outline: impl Iterator<Item = Position>) -> Polygon {
    let polygon = Polygon::new(outline.collect(), Vec::new());
    if polygon.unsigned_area() > MARGIN * MARGIN && polygon.is_valid() && !doubles_back(&polygon) {
        return polygon;
    }
    let corners = polygon.exterior().coords().flat_map(|&Coord { x, y }| {
        [[-MARGIN, -MARGIN], [MARGIN, -MARGIN], [MARGIN, MARGIN], [-MARGIN, MARGIN]]
            .map(|[east, north]| [x + east, (y + north).clamp(-90.0, 90.0)])
    });
    LineString::from_iter(corners).convex_hull()
}

/// Whether the ring has a spike without width, which rounding would make invalid or remove.
fn doubles_back(polygon: &Polygon) -> bool {
    let edges: Vec<_> = polygon.exterior().lines().filter_map(|line| line.delta().try_normalize()).collect();
    edges.iter().zip(edges.iter().cycle().skip(1)).any(|(&edge, &next)| (edge + next).magnitude() < 1e-6)
}

/// Cuts a polygon at ±180°, and returns the pieces on either side.
fn cut(polygon: Polygon) -> Vec<Polygon> {
    let Some(bounds) = polygon.bounding_rect() else { return Vec::new() };
    let (low, high) = (bounds.min(), bounds.max());
    if low.x >= -180.0 && high.x <= 180.0 {
        return vec![polygon];
    }
    [-360.0, 0.0, 360.0].into_iter().flat_map(|middle| one_turn(&polygon, middle)).collect()
}

/// Returns the polygon's pieces within 180° of the longitude `middle`, moved to lie within ±180°.
fn one_turn(polygon: &Polygon, middle: f64) -> Vec<Polygon> {
    // Clipping rounds to a grid of about a billionth of the longer side, so it is done in a unit square.
    const ROUNDING: f64 = 1e-8;
    let Some(bounds) = polygon.bounding_rect() else { return Vec::new() };
    let (low, high, width, height) = (bounds.min(), bounds.max(), bounds.width(), bounds.height());
    let [west, east] = [-180.0, 180.0].map(|side| (middle + side - low.x) / width);
    if west >= 1.0 || east <= 0.0 {
        return Vec::new();
    }
    let square =
        polygon.map_coords(|Coord { x, y }| Coord { x: (x - low.x) / width, y: (y - low.y) / height });
    let window = Rect::new((west.max(-0.1), -0.1), (east.min(1.1), 1.1)).to_polygon();
    let restored = square.intersection(&window).map_coords(|Coord { x, y }| Coord {
        x: match x {
            _ if x < west + ROUNDING => -180.0,
            _ if x > east - ROUNDING => 180.0,
            _ => low.x + x * width - middle,
        },
        y: if y > 1.0 - ROUNDING {
            high.y
        } else if y < ROUNDING {
            low.y
        } else {
            low.y + y * height
        },
    });
    restored.into_iter().filter(|piece| piece.unsigned_area() > 0.0).collect()
}

/// Returns the polygon's outer ring, closed and counter-clockwise.
fn ring(polygon: &Polygon) -> Vec<[f64; 2]> {
    polygon.orient(Direction::Default).exterior().coords().map(|&coord| coord.into()).collect()
}

#[cfg(test)]
mod tests {
    use geo::{Distance, Euclidean, Intersects, Point};
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn written(clusters: &[Cluster]) -> Value {
        let mut bytes = Vec::new();
        write(&mut bytes, "ac\"me", clusters).unwrap();
        str::from_utf8(&bytes).unwrap().parse::<geojson::GeoJson>().unwrap();
        serde_json::from_slice(&bytes).unwrap()
    }

    /// Writes a cluster with this outline, and returns its polygons after checking each against RFC 7946.
    fn pieces(outline: &[[f64; 2]]) -> Vec<Polygon> {
        let file = written(&[Cluster { outline: outline.to_vec(), ..Cluster::default() }]);
        let geometry = &file["features"][0]["geometry"];
        assert_eq!(geometry["type"], "MultiPolygon");
        let rings: Vec<[Vec<[f64; 2]>; 1]> = serde_json::from_value(geometry["coordinates"].clone()).unwrap();
        rings
            .into_iter()
            .map(|[ring]| {
                assert_eq!(ring.first(), ring.last());
                assert!(ring.iter().all(|[x, y]| x.abs() <= 180.0 && y.abs() <= 90.0), "{ring:?}");
                let polygon = Polygon::new(ring.into(), Vec::new());
                assert!(polygon.is_valid() && polygon.signed_area() > 0.0, "{polygon:?}");
                polygon
            })
            .collect::<Vec<_>>()
    }

    #[test]
    fn a_cluster_is_a_feature_with_its_outline_turned_counter_clockwise() {
        let cluster = || Cluster {
            id: "north-1".into(),
            region: "north".into(),
            size: 12,
            centroid: [10.25, 60.5],
            outline: vec![[10.0, 60.0], [10.0, 61.0], [11.0, 60.0]],
            points: Vec::new(),
            zone: None,
        };
        let feature = json!({
            "type": "Feature",
            "properties": {
                "id": "north-1", "tenant": "ac\"me", "region": "north", "size": 12,
                "centroid_latitude": 60.5, "centroid_longitude": 10.25,
            },
            "geometry": {
                "type": "MultiPolygon",
                "coordinates": [[[[10.0, 60.0], [11.0, 60.0], [10.0, 61.0], [10.0, 60.0]]]],
            },
        });
        assert_eq!(written(&[cluster(), cluster()])["features"], json!([feature, feature]));
        assert_eq!(written(&[]), json!({ "type": "FeatureCollection", "features": [] }));
    }

    #[test]
    fn a_cut_at_the_antimeridian_keeps_the_area() {
        let fork = [
            [179.0, 0.0],
            [-179.0, 0.0],
            [-179.0, 1.0],
            [179.5, 1.5],
            [-179.0, 2.0],
            [-179.0, 3.0],
            [179.0, 3.0],
        ];
        let pieces = pieces(&fork);
        assert_eq!(pieces.len(), 3);
        assert!((pieces.iter().map(Area::unsigned_area).sum::<f64>() - 5.25).abs() < 1e-6);
    }

    #[test]
    fn an_outline_around_a_pole_includes_the_cap() {
        for sign in [1.0, -1.0] {
            let pieces = pieces(&[10.0, 100.0, -170.0, -80.0].map(|longitude| [longitude, 89.99 * sign]));
            let holds = |x: f64, y: f64| pieces[0].intersects(&Point::new(x, y * sign));
            assert_eq!(pieces.len(), 1);
            assert!((-180..=180).all(|x| holds(x.into(), 90.0) && holds(x.into(), 89.993)));
            // Halfway between two corners, the square's edge is nearer to the pole than they are.
            assert!(holds(10.0, 89.9901) && !holds(55.0, 89.992));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(40))]

        /// Few longitudes make corners on the pole and the seam, and edges through the pole, common.
        #[test]
        fn the_polygons_of_a_cluster_at_a_pole_hold_its_points(
            sign in prop::sample::select(vec![1.0, -1.0]),
            cells in prop::collection::vec((-4..=4, 0..4), 2..12),
        ) {
            let points: Vec<_> = cells.iter().map(|&(east, out)| [f64::from(east) * 45.0, (90.0 - f64::from(out) * 1e-3) * sign]).collect();
            let pieces = pieces(&crate::geo::outline(&points));
            for &[x, y] in points.iter().filter(|[_, y]| y.abs() < 90.0) {
                let holds = |x| pieces.iter().any(|piece| Euclidean.distance(&Point::new(x, y), piece) < 1e-5);
                prop_assert!(holds(x) || x.abs() == 180.0 && holds(-x), "{x}, {y} is outside");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        /// A coarse grid makes spots, lines, crossed rings and corners on the seam common.
        #[test]
        fn any_outline_gives_small_valid_polygons_that_hold_its_points(
            longitude in prop::sample::select(vec![-73.9, 0.0, 179.9995, 180.0]),
            latitude in prop::sample::select(vec![-89.998, 0.0, 40.7]),
            cells in prop::collection::vec((-2..=2, -2..=2), 1..6),
        ) {
            let outline: Vec<_> = cells.iter().map(|&(east, north)| {
                let x: f64 = longitude + f64::from(east) * 1e-3;
                [if x > 180.0 { x - 360.0 } else { x }, latitude + f64::from(north) * 1e-3]
            }).collect();
            let pieces = pieces(&outline);
            prop_assert!(pieces.iter().all(|piece| piece.bounding_rect().unwrap().width() < 0.005));
            for &[x, y] in &outline {
                let holds = |x| pieces.iter().any(|piece| Euclidean.distance(&Point::new(x, y), piece) < 1e-8);
                prop_assert!(holds(x) || holds(x - 360.0), "{x}, {y} is outside {pieces:?}");
            }
        }
    }
}
