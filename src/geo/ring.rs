//! One ring of a polygon. Its edges are straight in longitude and latitude, as in GeoJSON.

use std::cmp::Ordering;

use super::sphere::Position;

/// How many degrees a coordinate may lie beyond ±180° or ±90°, as it often does in exported files.
pub(super) const OVERSHOOT: f64 = 1e-6;

/// Where a point lies relative to a ring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Outside,
    Border,
    Inside,
}

/// A polygon is its outer ring, followed by its holes.
pub(super) type Polygon = Vec<Ring>;

/// A closed line, with an index of its edges for fast point-in-polygon tests.
#[derive(Debug)]
pub struct Ring {
    /// The vertices, without the first one repeated at the end. Longitudes are continuous, so they may lie
    /// past ±180°.
    pub points: Vec<Position>,
    /// The south-west and north-east corners of the bounding box.
    pub corners: [Position; 2],
    /// The ring's height is divided into equal bands of latitude. This lists the edges that reach into each.
    bands: Vec<Vec<u32>>,
}

impl Ring {
    /// Normalises a ring from a file, so that the result does not depend on its first vertex or its winding.
    /// Returns `None` if fewer than three vertices remain.
    pub fn tidied(mut points: Vec<Position>, is_hole: bool) -> Option<Ring> {
        points.dedup();
        if points.first() == points.last() {
            points.pop();
        }
        if points.len() < 3 {
            return None;
        }
        let start = (0..points.len()).min_by(|&a, &b| compare(points[a], points[b]))?;
        points.rotate_left(start);
        if compare(points[1], points[points.len() - 1]).is_gt() {
            points[1..].reverse();
        }
        let mut points = continuous(&points);
        let area: f64 = edges(&points).map(|[a, b]| cross(points[0], a, b)).sum();
        if (area < 0.0) != is_hole {
            points[1..].reverse();
        }
        Some(Ring::new(points))
    }

    pub fn new(points: Vec<Position>) -> Ring {
        let corners = points.iter().fold([[f64::MAX; 2], [f64::MIN; 2]], |[low, high], p| {
            [[low[0].min(p[0]), low[1].min(p[1])], [high[0].max(p[0]), high[1].max(p[1])]]
        });
        // A ring with tall edges gets fewer bands, so that the size of the index stays linear in the edges.
        let climb: f64 = edges(&points).map(|[a, b]| (a[1] - b[1]).abs()).sum();
        let count = (2.0 * points.len() as f64 * (corners[1][1] - corners[0][1]) / climb) as usize;
        let mut ring = Ring { points, corners, bands: vec![Vec::new(); count.max(1)] };
        for (edge, [a, b]) in edges(&ring.points).enumerate() {
            for band in ring.band(a[1].min(b[1]))..=ring.band(a[1].max(b[1])) {
                ring.bands[band].push(edge as u32);
            }
        }
        ring
    }

    fn band(&self, latitude: f64) -> usize {
        let [[_, south], [_, north]] = self.corners;
        (((latitude - south) / (north - south) * self.bands.len() as f64) as usize).min(self.bands.len() - 1)
    }

    /// Tells whether a position is inside the ring, outside it or on its border, at any turn of the globe.
    pub fn side(&self, [longitude, latitude]: Position) -> Side {
        let [[west, south], [east, north]] = self.corners;
        if !(south..=north).contains(&latitude) {
            return Side::Outside;
        }
        shifts([longitude, longitude], [west, east])
            .map(|shift| self.side_in_plane([longitude + shift, latitude]))
            .find(|&side| side != Side::Outside)
            .unwrap_or(Side::Outside)
    }

    /// Locates `p` without wrapping its longitude, by counting the edges that a ray to the east crosses.
    fn side_in_plane(&self, p: Position) -> Side {
        let mut is_inside = false;
        for &edge in &self.bands[self.band(p[1])] {
            let a = self.points[edge as usize];
            let b = *self.points.get(edge as usize + 1).unwrap_or(&self.points[0]);
            if p[1] < a[1].min(b[1]) || p[1] > a[1].max(b[1]) || p[0] > a[0].max(b[0]) {
                continue;
            }
            let turn = cross(a, b, p);
            if turn == 0.0 && p[0] >= a[0].min(b[0]) {
                return Side::Border;
            }
            is_inside ^= (a[1] > p[1]) != (b[1] > p[1]) && (turn > 0.0) == (b[1] > a[1]);
        }
        if is_inside { Side::Inside } else { Side::Outside }
    }
}

/// Returns the multiples of 360° that, added to the range of longitudes `span`, make it meet the range
/// `target`. Ranges that miss each other only by a rounding error count as meeting.
pub(super) fn shifts(span: [f64; 2], target: [f64; 2]) -> impl Iterator<Item = f64> {
    let first = ((target[0] - span[1]) / 360.0 - 1e-12).ceil() as i32;
    let last = ((target[1] - span[0]) / 360.0 + 1e-12).floor() as i32;
    (first..=last).map(|turns| f64::from(turns) * 360.0)
}

/// Returns the edges of an open ring, including the one from the last vertex back to the first.
pub(super) fn edges(ring: &[Position]) -> impl Iterator<Item = [Position; 2]> {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(&a, &b)| [a, b])
}

/// Orders positions by longitude, and then by latitude.
pub(super) fn compare(a: Position, b: Position) -> Ordering {
    a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
}

/// Returns twice the signed area of the triangle, which is positive if `p` is left of the line from `a` to
/// `b`.
pub(super) fn cross(a: Position, b: Position, p: Position) -> f64 {
    let [bx, by, px, py] = [b[0] - a[0], b[1] - a[1], p[0] - a[0], p[1] - a[1]];
    let (left, right) = (bx * py, by * px);
    if (left - right).abs() > left.abs() * 1e-6 {
        return left - right;
    }
    // The products nearly cancel, so use Kahan's algorithm for the determinant, which stays accurate.
    bx.mul_add(py, -right) - by.mul_add(px, -right)
}

/// Shifts longitudes by whole turns, so that every edge takes the short way round the globe. An edge that
/// spans the full 360° is left as it is.
fn continuous(ring: &[Position]) -> Vec<Position> {
    let mut points = Vec::with_capacity(ring.len());
    let mut shift = 0.0;
    for [a, b] in edges(ring) {
        points.push([a[0] + shift, a[1]]);
        let step = b[0] - a[0];
        if step.abs() > 180.0 && (step.abs() - 360.0).abs() > 2.0 * OVERSHOOT {
            shift -= 360.0 * (step / 360.0).round();
        }
    }
    // A ring that ends a full turn from its start goes round a pole. It is taken to enclose the nearer pole.
    if shift != 0.0 {
        let [longitude, latitude] = ring[0];
        let pole = 90f64.copysign(ring.iter().map(|p| p[1]).sum());
        points.extend([[longitude + shift, latitude], [longitude + shift, pole], [longitude, pole]]);
    }
    points
}
