//! Projects positions onto a plane as seen from above a pole, and back.
//!
//! Near a pole, longitude and latitude cannot be treated as a plane: a straight edge becomes a curve, and a
//! ring may pass through every longitude.

use super::bounds::Bounds;
use super::ring::edges;
use super::sphere::{Position, canonical, near};

/// How far a curve may stray from its edge, as a share of the ring's reach from the pole.
const TOLERANCE: f64 = 1e-5;

/// The north or the south pole, as the centre of a projection.
#[derive(Clone, Copy)]
pub struct Pole {
    /// This is 1 for the north pole, and -1 for the south pole.
    sign: f64,
}

impl Pole {
    /// Returns the pole that `bounds` bend around, if there is one.
    pub fn amid(bounds: Bounds) -> Option<Self> {
        let (sign, nearest) = if bounds.south > 0.0 {
            (1.0, bounds.north)
        } else if bounds.north < 0.0 {
            (-1.0, -bounds.south)
        } else {
            return None;
        };
        (bounds.width() > 10.0 && nearest > 85.0 || bounds.width() > 180.0).then_some(Self { sign })
    }

    /// Projects `p` onto the plane. The pole is the origin, and the unit is a degree of latitude.
    pub fn flatten(self, p: Position) -> Position {
        let (sin, cos) = canonical(p)[0].to_radians().sin_cos();
        [cos, sin * self.sign].map(|unit| unit * (90.0 - p[1].abs()) + 0.0)
    }

    /// Turns a simple, open ring of flattened points into one of longitudes and latitudes with the same inside.
    pub fn unflatten(self, ring: &[Position]) -> Unflattened {
        let reach = ring.iter().map(|&p| length(p)).fold(0.0, f64::max);
        let mut points = Vec::new();
        for edge in edges(ring) {
            self.follow(edge, reach * TOLERANCE, &mut points);
        }
        // From the point that is nearest to the pole, a meridian reaches the pole without crossing the ring.
        let nearest = (0..points.len()).min_by(|&a, &b| length(points[a]).total_cmp(&length(points[b])));
        points.rotate_left(nearest.unwrap_or(0));
        let touches_pole = points.first().is_some_and(|&p| length(p) <= reach * TOLERANCE);
        points.retain(|&p| length(p) > reach * TOLERANCE);

        let mut line: Vec<Position> = Vec::new();
        for [longitude, latitude] in points.into_iter().map(|p| self.position(p)) {
            line.push([line.last().map_or(longitude, |last| near(longitude, last[0])), latitude]);
        }
        let (Some(first), Some(last)) = (line.first(), line.last()) else { return Unflattened::Ring(line) };
        let turn = near(first[0], last[0]) - first[0];
        if touches_pole {
            Unflattened::Ring(self.closed_along_pole(line))
        } else if turn.abs() < 180.0 {
            Unflattened::Ring(line)
        } else {
            // The ring encloses the pole. Since it may double back, it is repeated for two more turns on each
            // side, which makes sure that the turn in the middle is complete.
            let turns = (-2..=2).map(|count| f64::from(count) * turn);
            let repeated = turns.flat_map(|shift| line.iter().map(move |&[x, y]| [x + shift, y]));
            Unflattened::Cap(self.closed_along_pole(repeated.collect()))
        }
    }

    /// Adds the edge's start, and enough points along it that straight lines on a map follow its curve.
    fn follow(self, [a, b]: [Position; 2], tolerance: f64, points: &mut Vec<Position>) {
        let [from, to] = [a, b].map(|p| self.position(p));
        let middle = [a[0].midpoint(b[0]), a[1].midpoint(b[1])];
        let drawn = self.flatten([from[0].midpoint(near(to[0], from[0])), from[1].midpoint(to[1])]);
        let distance = |p: Position, q: Position| length([p[0] - q[0], p[1] - q[1]]);
        if distance(drawn, middle) <= tolerance {
            points.push(a);
        } else {
            self.follow([a, middle], tolerance, points);
            self.follow([middle, b], tolerance, points);
        }
    }

    /// Turns a flattened point back into a longitude and latitude.
    fn position(self, p: Position) -> Position {
        [(p[1] * self.sign).atan2(p[0]).to_degrees(), (90.0 - length(p)) * self.sign]
    }

    /// Closes `line` into a ring. On a map the pole is a line, along which the ring returns from its last
    /// longitude to its first.
    fn closed_along_pole(self, mut line: Vec<Position>) -> Vec<Position> {
        let ends = [line[line.len() - 1], line[0]];
        line.extend(ends.map(|[longitude, _]| [longitude, 90.0 * self.sign]));
        line
    }
}

/// An open ring of longitudes and latitudes, whose longitudes may run past ±180°.
pub enum Unflattened {
    /// The pole lies outside the ring, or on its edge.
    Ring(Vec<Position>),
    /// The ring encloses the pole, and its line is repeated for several turns of the globe.
    Cap(Vec<Position>),
}

fn length(p: Position) -> f64 {
    p[0].hypot(p[1])
}
