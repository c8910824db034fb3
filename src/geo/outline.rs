//! Draws a concave hull with few vertices around a set of points.
//!
//! The ring starts as the convex hull. Each long edge is then *dug*: bent inwards by cutting off its Delaunay
//! triangle, which holds no point. Last, the shallowest dents are filled again. Neither step can leave a
//! point outside, as simplifying a hull would.

use rstar::{ParentNode, RTree, RTreeNode, RTreeObject};

use super::bounds::Bounds;
use super::pole::Pole;
use super::ring::{compare, cross, edges};
use super::sphere::{Position, near};

const MAX_VERTICES: usize = 100;
/// Vertices allowed for dents even if the convex hull, which must stay, uses up the maximum.
const MIN_DENTS: usize = 30;
const MAX_DIGS: usize = 4000;
/// Each dig scans the ring; this bounds the vertices scanned in all.
const MAX_SCANNED: usize = 20_000_000;

/// Returns an open, counter-clockwise ring that encloses all the points, and whose vertices are some of them.
/// If the points enclose no area, the result has only 1 or 2 of them.
///
/// The ring has at most 100 vertices, or 30 more than the convex hull if that is more.
pub fn outline(points: &[Position]) -> Vec<Position> {
    let Some(bounds) = Bounds::around(points.iter().copied()) else { return Vec::new() };
    let [meridian, latitude] = bounds.centre();
    let pole = Pole::amid(bounds);
    let flattened = |p: Position| match pole {
        Some(pole) => pole.flatten(p),
        None => [near(p[0], meridian) + 0.0, p[1] + 0.0],
    };
    let mut vertices: Vec<ProjectedPoint> =
        points.iter().map(|&original| ProjectedPoint { flat: flattened(original), original }).collect();
    vertices.sort_unstable_by(|a, b| compare(a.flat, b.flat).then_with(|| compare(a.original, b.original)));
    vertices.dedup_by_key(|vertex| vertex.flat);
    let flat: Vec<Position> = vertices.iter().map(|vertex| vertex.flat).collect();

    let mut ring = convex_hull(&flat);
    if ring.len() >= 3 {
        let metric = Metric { scale: if pole.is_some() { 1.0 } else { latitude.to_radians().cos() } };
        let most = MAX_VERTICES.max(ring.len() + MIN_DENTS);
        let area = edges(&ring).map(|[a, b]| cross(ring[0], a, b)).sum::<f64>() / 2.0;
        let perimeter: f64 = edges(&ring).map(|[a, b]| metric.length(a, b)).sum();
        // A gap of a few times the mean spacing arises by chance, and says nothing about the shape.
        let longest = (perimeter / 50.0).max(3.0 * (area * metric.scale / flat.len() as f64).sqrt());
        metric.dig(&mut ring, flat, longest);
        fill(&mut ring, most, area / 2000.0);
    }
    let index_of = |p: Position| vertices.partition_point(|vertex| compare(vertex.flat, p).is_lt());
    ring.iter().map(|&p| vertices[index_of(p)].original).collect()
}

/// An input point, with its position in the plane where the hull is computed.
struct ProjectedPoint {
    flat: Position,
    original: Position,
}

/// A point that an edge could be bent in to, and the cotangent of the angle under which it sees the edge.
#[derive(Clone, Copy)]
struct Apex {
    point: Position,
    cotangent: f64,
}

/// Computes the convex hull of sorted, distinct points with Andrew's monotone chain algorithm.
fn convex_hull(points: &[Position]) -> Vec<Position> {
    fn chain<'a>(points: impl Iterator<Item = &'a Position>) -> Vec<Position> {
        let mut chain = Vec::new();
        for &p in points {
            while matches!(chain[..], [.., a, b] if cross(a, b, p) <= 0.0) {
                chain.pop();
            }
            chain.push(p);
        }
        chain.pop();
        chain
    }
    if points.len() < 3 {
        return points.to_vec();
    }
    [chain(points.iter()), chain(points.iter().rev())].concat()
}

/// Measures lengths and angles, with longitudes multiplied by `scale`. The points themselves are not scaled,
/// because rounding would move collinear points off their line.
struct Metric {
    scale: f64,
}

impl Metric {
    /// The dot product of the vectors from `p` to `a` and to `b`.
    fn dot(&self, a: Position, b: Position, p: Position) -> f64 {
        (a[0] - p[0]) * (b[0] - p[0]) * self.scale * self.scale + (a[1] - p[1]) * (b[1] - p[1])
    }

    fn length(&self, a: Position, b: Position) -> f64 {
        self.dot(a, a, b).sqrt()
    }

    /// Bends the edges that are longer than `longest` inwards, longest first, unless the ring would touch
    /// itself.
    fn dig(&self, ring: &mut Vec<Position>, points: Vec<Position>, longest: f64) {
        let tree = RTree::bulk_load(points);
        // Zero marks an edge that cannot be dug.
        let mut lengths: Vec<f64> = edges(ring).map(|[a, b]| self.length(a, b)).collect();
        for _ in 0..MAX_DIGS.min(MAX_SCANNED / ring.len()) {
            let long = (0..ring.len()).filter(|&at| lengths[at] > longest);
            let Some(at) = long.max_by(|&a, &b| lengths[a].total_cmp(&lengths[b])) else { break };
            let [a, b] = [ring[at], ring[(at + 1) % ring.len()]];
            let mut best: Option<Apex> = None;
            self.find_apex(tree.root(), [a, b], &mut best);
            let is_free = |p: &Position| {
                !edges(ring).any(|edge| {
                    edge != [a, b] && (touches(edge, *p) || crosses(edge, [a, *p]) || crosses(edge, [*p, b]))
                })
            };
            lengths[at] = 0.0;
            if let Some(p) = best.map(|apex| apex.point).filter(is_free) {
                ring.insert(at + 1, p);
                lengths[at] = self.length(a, p);
                lengths.insert(at + 1, self.length(p, b));
            }
        }
    }

    /// Searches `node` for the point on or left of the edge that sees the edge under the widest angle, and
    /// keeps it in `best`.
    fn find_apex(&self, node: &ParentNode<Position>, [a, b]: [Position; 2], best: &mut Option<Apex>) {
        let middle = [a[0].midpoint(b[0]), a[1].midpoint(b[1])];
        let mut parents = Vec::new();
        for child in node.children() {
            match child {
                RTreeNode::Parent(parent) => parents.push((child.envelope().distance_2(&middle), parent)),
                &RTreeNode::Leaf(p) => {
                    let (height, dot) = (cross(a, b, p), self.dot(a, b, p));
                    let cotangent = dot / (height.abs() * self.scale);
                    let is_candidate = height > 0.0 || (height == 0.0 && dot < 0.0);
                    if is_candidate && best.is_none_or(|apex| cotangent < apex.cotangent) {
                        *best = Some(Apex { point: p, cotangent });
                    }
                }
            }
        }
        parents.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, parent) in parents {
            let (low, high) = (parent.envelope().lower(), parent.envelope().upper());
            let leftmost =
                [if b[1] > a[1] { low[0] } else { high[0] }, if b[0] > a[0] { high[1] } else { low[1] }];
            // A better point lies inside the circle through the edge and the best so far.
            let meets_circle = |Apex { cotangent, .. }: Apex| {
                let normal = [(a[1] - b[1]) / self.scale, (b[0] - a[0]) * self.scale];
                let p = [0, 1].map(|c| (middle[c] + normal[c] * cotangent / 2.0).clamp(low[c], high[c]));
                cotangent.is_finite() && self.dot(a, b, p) <= cotangent * cross(a, b, p) * self.scale
            };
            if cross(a, b, leftmost) >= 0.0 && best.is_none_or(meets_circle) {
                self.find_apex(parent, [a, b], best);
            }
        }
    }
}

/// Whether `p` lies on the segment from `a` to `b`.
fn touches([a, b]: [Position; 2], p: Position) -> bool {
    (0..2).all(|c| a[c].min(b[c]) <= p[c] && p[c] <= a[c].max(b[c])) && cross(a, b, p) == 0.0
}

/// Whether two segments cross at a point inside both.
fn crosses(first: [Position; 2], second: [Position; 2]) -> bool {
    let separates = |[a, b]: [Position; 2], [p, q]: [Position; 2]| cross(a, b, p) * cross(a, b, q) < 0.0;
    separates(first, second) && separates(second, first)
}

/// Fills dents, smallest first, while they are `negligible` in area or the ring has over `most` vertices.
fn fill(ring: &mut Vec<Position>, most: usize, negligible: f64) {
    let corner =
        |ring: &[Position], at: usize| [ring.len() - 1, 0, 1].map(|step| ring[(at + step) % ring.len()]);
    let dent = |[a, p, b]: [Position; 3]| Some(cross(a, b, p) / 2.0).filter(|&area| area >= 0.0);
    let mut dents: Vec<Option<f64>> = (0..ring.len()).map(|at| dent(corner(ring, at))).collect();
    while let Some((area, at)) = dents
        .iter()
        .enumerate()
        .filter_map(|(at, &area)| Some((area?, at)))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        && ring.len() > 3
        && (area <= negligible || ring.len() > most)
    {
        let triangle @ [a, p, b] = corner(ring, at);
        let is_within = |&q: &Position| {
            cross(a, b, q) >= 0.0 && cross(b, p, q) >= 0.0 && cross(p, a, q) >= 0.0 && !triangle.contains(&q)
        };
        if area > 0.0 && ring.iter().any(is_within) {
            dents[at] = None;
            continue;
        }
        ring.remove(at);
        dents.remove(at);
        for neighbour in [at + ring.len() - 1, at].map(|at| at % ring.len()) {
            dents[neighbour] = dent(corner(ring, neighbour));
        }
    }
}

#[cfg(test)]
mod tests {
    use ::geo::{Area, Intersects, Validation};
    use proptest::prelude::*;

    use super::super::sphere::tests::walk;
    use super::*;

    /// Checks the outline in the plane `flat`, and returns its area there.
    fn checked_area(points: &[Position], flat: impl Fn(Position) -> Position) -> f64 {
        let ring = outline(points);
        assert!(ring.iter().all(|p| points.contains(p)) && ring.first() != ring.last());
        let mut sorted: Vec<Position> = points.iter().map(|&p| flat(p)).collect();
        sorted.sort_by(|&a, &b| compare(a, b));
        assert!(ring.len() <= MAX_VERTICES.max(convex_hull(&sorted).len() + MIN_DENTS));
        assert_eq!(ring, outline(&points.iter().rev().copied().collect::<Vec<_>>()));
        let polygon = ::geo::Polygon::new(ring.iter().map(|&p| flat(p)).collect(), Vec::new());
        assert!(polygon.is_valid() && polygon.signed_area() > 0.0, "{ring:?}");
        assert!(points.iter().all(|&p| polygon.intersects(&::geo::Point::from(flat(p)))), "{ring:?}");
        polygon.signed_area()
    }

    /// Three quarters of a circle, from 900 to 1,000 m out.
    fn ribbon(centre: Position, points: usize) -> Vec<Position> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..points).map(|_| walk(centre, random.f64() * 0.75, 900.0 + random.f64() * 100.0)).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        /// Rounded coordinates put many points on one line or circle.
        #[test]
        fn an_outline_is_simple_and_encloses_every_point(
            origin in prop::sample::select(vec![[-73.98, 40.75], [179.999, -17.0], [8.0, 64.0]]),
            step in prop::sample::select(vec![1e-4, 1.0 / 4096.0]),
            cells in prop::collection::vec([0..30i32, 0..30i32], 10..300),
            bay in 0..25,
        ) {
            let kept = cells.into_iter().filter(|&[x, y]| x < 5 || (y - 15i32).abs() * 2 >= bay).chain([[0, 0], [0, 9], [9, 0]]);
            let points: Vec<Position> =
                kept.map(|[x, y]| [near(origin[0] + f64::from(x) * step, 0.0), origin[1] + f64::from(y) * step]).collect();
            let meridian = Bounds::around(points.iter().copied()).unwrap().centre()[0];
            checked_area(&points, |p| [near(p[0], meridian), p[1]]);
        }
    }

    #[test]
    fn an_outline_follows_a_bent_ribbon() {
        let true_area = 0.75 * std::f64::consts::PI * (1000f64.powi(2) - 900f64.powi(2));
        let square_metres = super::super::METRES_PER_DEGREE.powi(2);
        for points in [300, 5000] {
            let area = checked_area(&ribbon([180.0, 60.0], points), |p| [near(p[0], 180.0), p[1]]) / 2.0;
            assert!(area * square_metres < true_area * 1.3, "{points} points");
        }
        for pole in [90.0, -90.0] {
            let from_above = |[longitude, latitude]: Position| {
                let (sin, cos) = longitude.to_radians().sin_cos();
                [cos * (90.0 - latitude.abs()), sin * (pole - latitude)]
            };
            assert!(checked_area(&ribbon([0.0, pole], 1000), from_above) * square_metres < true_area * 1.3);
        }
    }

    #[test]
    fn degenerate_outlines() {
        assert!(outline(&[]).is_empty());
        assert_eq!(outline(&[[1.0, 2.0]; 3]), [[1.0, 2.0]]);
        assert_eq!(outline(&[[180.0, 2.0], [-180.0, 2.0]]).len(), 1);
        assert_eq!(outline(&[[2.0, 2.0], [3.0, 3.0], [1.0, 1.0]]), [[1.0, 1.0], [3.0, 3.0]]);
    }
}
