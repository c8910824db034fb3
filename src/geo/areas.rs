//! The shapes of named regions, and the search for the region that holds a point.

use std::collections::HashMap;
use std::sync::OnceLock;

use rstar::primitives::{GeomWithData, Line, Rectangle};
use rstar::{AABB, RTree};

use super::bounds::Bounds;
use super::ring::{Polygon, Ring, Side, edges, shifts};
use super::sphere::{METRES_PER_DEGREE, Position, distance};
use crate::error::{Error, Result};
use crate::text;

/// The regions that are drawn as polygons or boxes. A region is identified by its index, in the order of the
/// file. Features that have the same name form one region.
#[derive(Debug)]
pub struct Areas {
    names: Vec<String>,
    regions: Vec<Shape>,
    /// The polygons of all regions, in the order of the file.
    polygons: Vec<RegionPolygon>,
    /// Each polygon's bounding box with the polygon's index. A box is repeated at every shift by 360° that
    /// overlaps -180°..180°.
    boxes: RTree<GeomWithData<Rectangle<Position>, usize>>,
}

/// A polygon, with the index of the region that it belongs to.
#[derive(Debug)]
struct RegionPolygon {
    region: usize,
    rings: Polygon,
}

/// The geometry of one region.
#[derive(Debug, Default)]
struct Shape {
    /// The indexes of the region's polygons in `Areas::polygons`.
    polygons: Vec<usize>,
    /// A spatial index of the region's edges, built when a border is first searched for.
    edges: OnceLock<RTree<Line<Position>>>,
}

impl Areas {
    /// Reads regions from GeoJSON `text`, naming each by its feature's `name_property`. `file` is used only
    /// in error messages.
    pub fn from_geojson(file: &str, text: &str, name_property: &str, crs: Option<&str>) -> Result<Areas> {
        Self::from_features(file, &super::geojson::parse(file, text)?, name_property, crs)
    }

    /// Like `from_geojson`, for a collection that has been parsed.
    pub fn from_features(
        file: &str,
        collection: &serde_json::Value,
        name_property: &str,
        crs: Option<&str>,
    ) -> Result<Areas> {
        super::geojson::features(file, collection, name_property, crs).map(Areas::new)
    }

    /// Makes a region of each named box, given as west, south, east and north. A box with `west > east`
    /// crosses ±180°.
    pub fn from_boxes(boxes: Vec<(String, [f64; 4])>) -> Result<Areas> {
        const HINT: &str = "write a box as `name = [west, south, east, north]`, in degrees";
        if boxes.is_empty() {
            return Err(Error::usage("there are no boxes").hint(HINT));
        }
        let feature = |(name, [west, south, east, north]): (String, [f64; 4])| {
            let unwrapped = if west > east { east + 360.0 } else { east };
            let fault = if name.trim().is_empty() {
                "has no name"
            } else if !(south.abs() <= 90.0 && north.abs() <= 90.0) {
                "has a latitude beyond 90"
            } else if !(west.abs() <= 360.0 && east.abs() <= 360.0) {
                "has a longitude beyond 360"
            } else if south >= north {
                "must have its south below its north"
            } else if west >= unwrapped {
                "has no width"
            } else {
                let corners = [[west, south], [unwrapped, south], [unwrapped, north], [west, north]];
                return Ok((name, vec![vec![Ring::new(corners.to_vec())]]));
            };
            Err(Error::usage(format!("the box `{name}` {fault}")).hint(HINT))
        };
        boxes.into_iter().map(feature).collect::<Result<_>>().map(Areas::new)
    }

    fn new(features: Vec<(String, Vec<Polygon>)>) -> Areas {
        let mut names = Vec::new();
        let mut regions = Vec::new();
        let mut polygons = Vec::new();
        let mut boxes = Vec::new();
        let mut numbers = HashMap::new();
        for (name, shapes) in features {
            let region = *numbers.entry(name.clone()).or_insert_with(|| {
                names.push(name);
                regions.push(Shape::default());
                regions.len() - 1
            });
            for polygon in shapes {
                let [[west, south], [east, north]] = polygon[0].corners;
                for shift in shifts([west, east], [-180.0, 180.0]) {
                    // The margin covers the rounding error of the shift.
                    let (low, high) = ([west + shift - 1e-9, south], [east + shift + 1e-9, north]);
                    boxes.push(GeomWithData::new(Rectangle::from_corners(low, high), polygons.len()));
                }
                regions[region].polygons.push(polygons.len());
                polygons.push(RegionPolygon { region, rings: polygon });
            }
        }
        Areas { names, regions, polygons, boxes: RTree::bulk_load(boxes) }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Returns the region that holds `p`, borders included. Where features overlap, the first in the file
    /// wins.
    pub fn locate(&self, p: Position) -> Option<usize> {
        self.holders(p).min().map(|polygon| self.polygons[polygon].region)
    }

    /// Returns the indexes of all the polygons that hold `p`.
    fn holders(&self, p: Position) -> impl Iterator<Item = usize> {
        self.boxes.locate_all_at_point(p).map(|found| found.data).filter(move |&polygon| {
            let rings = &self.polygons[polygon].rings;
            rings[0].side(p) != Side::Outside && rings[1..].iter().all(|hole| hole.side(p) != Side::Inside)
        })
    }

    fn polygons_of(&self, region: usize) -> impl Iterator<Item = &Polygon> {
        self.regions[region].polygons.iter().map(|&polygon| &self.polygons[polygon].rings)
    }

    pub fn bounds(&self, region: usize) -> Bounds {
        Bounds::around_boxes(self.polygons_of(region).map(|polygon| polygon[0].corners))
    }

    /// Returns the region's rings, each without its first vertex repeated. An outer ring runs
    /// counter-clockwise and is followed by its holes, which run clockwise. Longitudes are continuous, so a
    /// ring across ±180° goes on past 180.
    pub fn rings(&self, region: usize) -> Vec<Vec<Position>> {
        let mut rings = Vec::new();
        for polygon in self.polygons_of(region) {
            let mut origin = -180.0;
            for (number, ring) in polygon.iter().enumerate() {
                let west = ring.corners[0][0];
                let shift = 360.0 * ((west - origin + 1e-5) / 360.0).floor();
                if number == 0 {
                    origin = west - shift;
                }
                rings.push(ring.points.iter().map(|p| [p[0] - shift, p[1]]).collect());
            }
        }
        rings
    }

    /// Returns a fingerprint of the region's geometry. It does not depend on the order of the polygons, or on
    /// the first vertex and winding of a ring.
    pub fn digest(&self, region: usize) -> String {
        let of_ring = |ring: &Ring| {
            let numbers = ring.points.as_flattened().iter();
            text::digest(numbers.flat_map(|degrees| (degrees + 0.0).to_le_bytes()).collect::<Vec<u8>>())
        };
        let of_polygon = |polygon: &Polygon| {
            let mut rings: Vec<String> = polygon.iter().map(of_ring).collect();
            rings[1..].sort_unstable();
            rings.join(",")
        };
        let mut polygons: Vec<String> = self.polygons_of(region).map(of_polygon).collect();
        polygons.sort_unstable();
        text::digest(polygons.join(";"))
    }

    /// Whether the region's border is within `metres` of `p`, on either side, to within 0.1% or a millimetre.
    /// Where two of its own polygons meet there is no border.
    pub fn is_near_border(&self, region: usize, p: Position, metres: f64) -> bool {
        let tree = self.regions[region].edges.get_or_init(|| {
            let all = self.polygons_of(region).flatten().flat_map(|ring| edges(&ring.points));
            let lines = all.filter(|[a, b]| a != b).flat_map(|[a, b]| {
                shifts([a[0].min(b[0]), a[0].max(b[0])], [-180.0, 180.0])
                    .map(move |shift| Line::new([a[0] + shift, a[1]], [b[0] + shift, b[1]]))
            });
            RTree::bulk_load(lines.collect())
        });
        let reach = Bounds { west: p[0], south: p[1], east: p[0], north: p[1] }.grown(metres);
        let span = [reach.west, reach.west + reach.width()];
        shifts(span, [-180.0, 180.0]).any(|shift| {
            let window = AABB::from_corners([span[0] + shift, reach.south], [span[1] + shift, reach.north]);
            tree.locate_in_envelope_intersecting(window)
                .any(|edge| self.is_border_within(region, [edge.from, edge.to], p, metres))
        })
    }

    /// Whether some of the edge is within `metres` of `p` and is a real border of the region. No formula
    /// gives the distance to a line that is straight in degrees, so this halves the edge until each piece is
    /// clearly near or far.
    fn is_border_within(&self, region: usize, [a, b]: [Position; 2], p: Position, metres: f64) -> bool {
        let middle = [a[0].midpoint(b[0]), a[1].midpoint(b[1])];
        let [dx, dy] = [b[0] - a[0], b[1] - a[1]];
        let widest = 0f64.clamp(a[1].min(b[1]), a[1].max(b[1])).to_radians().cos();
        let half_length = (dx * widest).hypot(dy) * METRES_PER_DEGREE / 2.0;
        let away = distance(p, middle);
        let precision = (metres * 1e-3).max(1e-3);
        if away - half_length > metres {
            return false;
        }
        if away <= metres + precision / 2.0 {
            // The region lies to the left of every edge, so look a centimetre to the right.
            let step = 1e-7 / dx.hypot(dy);
            let longitude = super::sphere::near(middle[0] + dy * step, 0.0);
            let beyond = [longitude, (middle[1] - dx * step).clamp(-90.0, 90.0)];
            if self.holders(beyond).all(|polygon| self.polygons[polygon].region != region) {
                return true;
            }
            if half_length < metres / 8.0 {
                return false;
            }
        }
        half_length > precision / 2.0
            && [[a, middle], [middle, b]]
                .into_iter()
                .any(|half| self.is_border_within(region, half, p, metres))
    }
}

#[cfg(test)]
mod tests {
    use ::geo::Intersects;
    use proptest::prelude::*;
    use serde_json::json;

    use super::super::sphere::near;
    use super::super::sphere::tests::walk;
    use super::*;

    fn areas(features: &[(&str, Vec<Vec<Position>>)]) -> Areas {
        let feature = |(name, rings): &(&str, _)| json!({"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": rings}});
        let features: Vec<_> = features.iter().map(feature).collect();
        let text = json!({"type": "FeatureCollection", "features": features}).to_string();
        Areas::from_geojson("a.geojson", &text, "name", None).unwrap()
    }

    fn square([west, south, east, north]: [f64; 4]) -> Vec<Position> {
        vec![[west, south], [east, south], [east, north], [west, north]]
    }

    /// A star on whole degrees, so that test points often lie on its border.
    fn star(centre: Position, radii: &[f64]) -> Vec<Position> {
        let corner = |(number, radius): (usize, &f64)| {
            let (sin, cos) = (number as f64 / radii.len() as f64 * std::f64::consts::TAU).sin_cos();
            [centre[0] + (radius * cos).round(), centre[1] + (radius * sin).round()]
        };
        radii.iter().enumerate().map(corner).collect()
    }

    fn wrapped(ring: &[Position]) -> Vec<Position> {
        ring.iter().map(|p| [near(p[0], 0.0), p[1]]).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(30))]

        #[test]
        fn locates_as_brute_force_does(
            meridian in prop::sample::select(vec![0.0, 180.0, 300.0]),
            stars in prop::collection::vec((-6..6, 0..2usize, prop::collection::vec(6.0..12.0, 5..12)), 1..5),
        ) {
            let shapes: Vec<_> = stars.iter().map(|(offset, name, radii)| {
                // Half a degree keeps the corners off ±180°, where an edge could be of the full width.
                let centre = [meridian + f64::from(*offset) + 0.5, f64::from(*offset)];
                (["a", "b"][*name], vec![star(centre, radii), star(centre, &[2.0; 4])])
            }).collect();
            let rewritten: Vec<_> = shapes.iter().map(|(name, rings)| (*name, rings.iter().map(|r| wrapped(r)).collect())).collect();
            let line = |ring: &Vec<Position>| ::geo::LineString::from(ring.clone());
            let polygons: Vec<_> = shapes.iter().map(|(_, r)| ::geo::Polygon::new(line(&r[0]), vec![line(&r[1])])).collect();
            for areas in [areas(&shapes), areas(&rewritten)] {
                for (x, y) in (-36..36).flat_map(|x| (-18..18).map(move |y| (meridian + f64::from(x) / 2.0, f64::from(y)))) {
                    let expected = polygons.iter().position(|polygon| polygon.intersects(&::geo::Point::new(x, y)));
                    let p = [near(x, 0.0), y];
                    let found = areas.locate(p);
                    prop_assert_eq!(found.map(|region| areas.names()[region].as_str()), expected.map(|at| shapes[at].0));
                    prop_assert!(found.is_none_or(|region| areas.bounds(region).contains(p)));
                }
            }
        }

        #[test]
        fn nearness_is_as_brute_force_finds(
            latitude in -77.0..77.0, radii in prop::collection::vec(6.0..12.0, 5..9), bearing in 0.0..1.0, away in 0.0..2e6,
        ) {
            let ring = star([179.5, latitude], &radii);
            let p = walk([179.5, latitude], bearing, away);
            let along = |[a, b]: [Position; 2]| (0..2000).map(move |i| [0, 1].map(|c| a[c] + (b[c] - a[c]) * f64::from(i) / 2000.0));
            let least = edges(&ring).flat_map(along).map(|q| distance(p, q)).fold(f64::MAX, f64::min);
            let areas = areas(&[("a", vec![wrapped(&ring)])]);
            prop_assert!(areas.is_near_border(0, p, least * 1.001));
            prop_assert!(!areas.is_near_border(0, p, (least * 0.998 - 600.0).max(0.0)));
        }
    }

    #[test]
    fn polygons_of_one_name_have_no_border_between_them() {
        let halves = [[179.0, 0.0, 180.0, 1.0], [-180.0, 0.0, -179.0, 2.0]];
        let areas = areas(&halves.map(|half| ("a", vec![square(half)])));
        assert_eq!(areas.bounds(0), Bounds { west: 179.0, south: 0.0, east: -179.0, north: 2.0 });
        assert!(!areas.is_near_border(0, [179.9999, 0.5], 100.0));
        assert!(areas.is_near_border(0, [-179.9999, 1.5], 100.0));
    }

    #[test]
    fn rings_hold_the_world_or_a_pole() {
        let cap = vec![[0.0, -70.0], [120.0, -70.0], [-120.0, -70.0]];
        let areas = areas(&[("cap", vec![cap]), ("world", vec![square([-180.0, -90.0, 180.0, 90.0])])]);
        for longitude in [-180.0, -120.0, 0.0, 33.0, 180.0] {
            let found = [-90.0, -70.0, -69.0, 90.0].map(|latitude| areas.locate([longitude, latitude]));
            assert_eq!(found, [0, 0, 1, 1].map(Some));
        }
        assert_eq!(
            [areas.bounds(0), areas.bounds(1)],
            [Bounds { north: -70.0, ..Bounds::WORLD }, Bounds::WORLD]
        );
        assert!(!areas.is_near_border(0, [-120.0, -89.999], 1000.0));
        assert_eq!(areas.locate([f64::NAN, 0.0]), None);
    }

    #[test]
    fn boxes_go_from_west_to_east() {
        let boxes = |corners| Areas::from_boxes(vec![("a".into(), corners)]);
        let found = |corners| {
            [0.0, 180.0, -180.0, -170.1].map(|x| boxes(corners).unwrap().locate([x, 1.0]).is_some())
        };
        assert_eq!(found([170.0, 0.0, -170.1, 1.0]), [false, true, true, true]);
        assert_eq!(found([-100.0, 0.0, 100.0, 1.0]), [true, false, false, false]);
        assert_eq!(found([170.0, 0.0, 180.0, 1.0]), [false, true, true, false]);
        assert!(boxes([170.0, 0.0, -170.1, 1.0]).unwrap().bounds(0).contains([-170.1, 1.0]));
        for wrong in
            [[0.0, 2.0, 1.0, 1.0], [0.0, 0.0, 1.0, 91.0], [f64::NAN, 0.0, 1.0, 1.0], [1.0, 0.0, 1.0, 1.0]]
        {
            assert!(boxes(wrong).unwrap_err().message.starts_with("the box `a`"));
        }
    }

    #[test]
    fn the_digest_follows_the_geometry_alone() {
        let ring = square([0.0, 0.0, 2.0, 1.0]);
        let rewritten = vec![[2.0, 1.0], [2.0, -0.0], [0.0, 0.0], [0.0, 0.0], [0.0, 1.0], [2.0, 1.0]];
        let areas = areas(&[
            ("a", vec![ring.clone()]),
            ("b", vec![rewritten]),
            ("c", vec![square([0.0, 0.0, 2.0, 1.1])]),
        ]);
        assert_eq!(areas.rings(1), [ring]);
        assert_eq!(areas.digest(0), areas.digest(1));
        assert_ne!(areas.digest(0), areas.digest(2));
        assert_eq!(areas.digest(0), "ad526e9c77144205", "digests are stored, so they must never change");
    }
}
