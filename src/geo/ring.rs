//! One ring of a polygon. Its edges are straight in longitude and latitude, as in GeoJSON.

use std::cmp::Ordering;

use super::sphere::Position;

/// Degrees by which exported files overshoot ±180° and ±90°.
pub(super) const OVERSHOOT: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Outside,
    Border,
    Inside,
}

/// The outer ring, then the holes.
pub(super) type Polygon = Vec<Ring>;

#[derive(Debug)]
pub(super) struct Ring {
    /// Open, with continuous longitudes that may lie past ±180°.
    pub points: Vec<Position>,
    /// South-west and north-east.
    pub corners: [Position; 2],
    /// The edges that reach into each of equal bands of latitude.
    bands: Vec<Vec<u32>>,
}

impl Ring {
    /// A ring as a file has it, in one form whatever its start and winding. None if it has collapsed.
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
        // Tall edges get fewer bands, so that the index stays linear in size.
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

    /// Counts the edges that a ray to the east crosses.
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

/// The multiples of 360° that make the longitudes `span` meet `target`, give or take rounding.
pub(super) fn shifts(span: [f64; 2], target: [f64; 2]) -> impl Iterator<Item = f64> {
    let first = ((target[0] - span[1]) / 360.0 - 1e-12).ceil() as i32;
    let last = ((target[1] - span[0]) / 360.0 + 1e-12).floor() as i32;
    (first..=last).map(|turns| f64::from(turns) * 360.0)
}

pub(super) fn edges(ring: &[Position]) -> impl Iterator<Item = [Position; 2]> {
    ring.iter().zip(ring.iter().cycle().skip(1)).map(|(&a, &b)| [a, b])
}

pub(super) fn compare(a: Position, b: Position) -> Ordering {
    a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1]))
}

/// Twice the area of the triangle: positive if `p` is left of the line from `a` to `b`.
pub(super) fn cross(a: Position, b: Position, p: Position) -> f64 {
    let [bx, by, px, py] = [b[0] - a[0], b[1] - a[1], p[0] - a[0], p[1] - a[1]];
    let (left, right) = (bx * py, by * px);
    if (left - right).abs() > left.abs() * 1e-6 {
        return left - right;
    }
    // Kahan's determinant, which stays accurate where the products cancel.
    bx.mul_add(py, -right) - by.mul_add(px, -right)
}

/// Makes every edge take the short way, except one of the full width.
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
    // A ring that ends a turn from its start goes round a pole, and holds the nearer one.
    if shift != 0.0 {
        let [longitude, latitude] = ring[0];
        let pole = 90f64.copysign(ring.iter().map(|p| p[1]).sum());
        points.extend([[longitude + shift, latitude], [longitude + shift, pole], [longitude, pole]]);
    }
    points
}
