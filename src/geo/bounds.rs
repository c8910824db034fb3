//! Boxes of longitude and latitude.

use super::sphere::{METRES_PER_DEGREE, Position, near};

/// A bounding box in degrees. A box with `west > east` crosses ±180°.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl Bounds {
    pub const WORLD: Bounds = Bounds { west: -180.0, south: -90.0, east: 180.0, north: 90.0 };

    /// The narrowest bounds that hold the points, across ±180° if that is narrower.
    pub fn around(points: impl IntoIterator<Item = Position>) -> Option<Bounds> {
        let mut points = points.into_iter().peekable();
        let &[west, south] = points.peek()?;
        let mut bounds = Bounds { west, south, east: west, north: south };
        let mut longitudes = Vec::with_capacity(points.size_hint().0);
        for [longitude, latitude] in points {
            bounds.west = bounds.west.min(longitude);
            bounds.east = bounds.east.max(longitude);
            bounds.south = bounds.south.min(latitude);
            bounds.north = bounds.north.max(latitude);
            longitudes.push(longitude);
        }
        if bounds.width() <= 180.0 {
            return Some(bounds);
        }
        longitudes.sort_unstable_by(f64::total_cmp);
        Some(bounds.without_widest_gap(longitudes.into_iter().map(|longitude| (longitude, longitude))))
    }

    /// The narrowest bounds that hold all the boxes. Each box is given by its south-west and north-east
    /// corners, whose longitudes ascend and may lie past ±180°.
    pub(super) fn around_boxes(boxes: impl IntoIterator<Item = [Position; 2]>) -> Bounds {
        let mut bounds = Bounds { west: 180.0, south: 90.0, east: -180.0, north: -90.0 };
        let mut spans = Vec::new();
        for [[west, south], [east, north]] in boxes {
            let shift = 360.0 * ((west + 180.0) / 360.0).floor();
            // Shifting causes a rounding error, so a margin keeps the points on the border inside.
            let margin = if west < -180.0 || east > 180.0 { 1e-12 } else { 0.0 };
            let (west, east) = ((west - shift - margin).max(-180.0), east - shift + margin);
            spans.push((west, east.min(180.0)));
            if east > 180.0 {
                spans.push((-180.0, (east - 360.0).min(180.0)));
            }
            bounds.south = bounds.south.min(south);
            bounds.north = bounds.north.max(north);
        }
        spans.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(west, east) in &spans {
            bounds.west = bounds.west.min(west);
            bounds.east = bounds.east.max(east);
        }
        bounds.without_widest_gap(spans)
    }

    /// Makes the bounds cross ±180° if that is narrower, which it is when the `spans` of longitude leave a
    /// wider gap between them than the one outside `self`. The spans are `(west, east)`, sorted by west.
    fn without_widest_gap(mut self, spans: impl IntoIterator<Item = (f64, f64)>) -> Bounds {
        let mut widest = 360.0 - self.width();
        let mut reached = self.west;
        for (west, east) in spans {
            if west - reached > widest {
                widest = west - reached;
                self.west = west;
                self.east = reached;
            }
            reached = reached.max(east);
        }
        self
    }

    /// Returns bounds that hold everything within `metres` of these. Near a pole, they span all longitudes.
    pub fn grown(self, metres: f64) -> Bounds {
        if metres <= 0.0 {
            return self;
        }
        // The extra tenth of a millimetre covers rounding errors.
        let degrees = metres / METRES_PER_DEGREE + 1e-9;
        let (south, north) = ((self.south - degrees).max(-90.0), (self.north + degrees).min(90.0));
        let ratio = degrees.to_radians().sin() / self.highest_latitude().to_radians().cos();
        let sideways = ratio.min(1.0).asin().to_degrees();
        if south == -90.0 || north == 90.0 || self.width() + 2.0 * sideways >= 360.0 {
            return Bounds { south, north, ..Bounds::WORLD };
        }
        Bounds { west: near(self.west - sideways, 0.0), south, east: near(self.east + sideways, 0.0), north }
    }

    /// Whether the bounds hold the position, borders included. Longitudes 180 and -180 are the same meridian,
    /// and a pole lies on every meridian.
    pub fn contains(&self, [longitude, latitude]: Position) -> bool {
        let spans = |longitude: f64| {
            if self.west <= self.east {
                self.west <= longitude && longitude <= self.east
            } else {
                self.west <= longitude || longitude <= self.east
            }
        };
        (self.south..=self.north).contains(&latitude)
            && (spans(longitude) || (longitude.abs() == 180.0 && spans(-longitude)) || latitude.abs() == 90.0)
    }

    pub fn centre(&self) -> Position {
        [near(self.west + self.width() / 2.0, 0.0), self.south.midpoint(self.north)]
    }

    /// The area in square degrees.
    pub fn area(&self) -> f64 {
        self.width() * (self.north - self.south)
    }

    /// The area that two bounds share, divided by the area that they cover together.
    pub fn likeness(&self, other: &Self) -> f64 {
        let other_west = near(other.west, self.west);
        let width = (self.west + self.width()).min(other_west + other.width()) - self.west.max(other_west);
        let shared = width.max(0.0) * (self.north.min(other.north) - self.south.max(other.south)).max(0.0);
        shared / (self.area() + other.area() - shared)
    }

    /// Returns the width in degrees of longitude.
    pub(super) fn width(&self) -> f64 {
        self.east - self.west + if self.west > self.east { 360.0 } else { 0.0 }
    }

    fn highest_latitude(&self) -> f64 {
        self.south.abs().max(self.north.abs())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::sphere::tests::{anywhere, walk};
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn bounds_are_the_narrowest(points in prop::collection::vec(anywhere(), 1..12)) {
            let bounds = Bounds::around(points.iter().copied()).unwrap();
            prop_assert!(points.iter().all(|&p| bounds.contains(p)) && bounds.contains(bounds.centre()));
            let from = |west: f64| points.iter().map(|p| (p[0] - west).rem_euclid(360.0)).fold(0.0, f64::max);
            let narrowest = points.iter().map(|p| from(p[0])).fold(360.0, f64::min);
            prop_assert!((bounds.width() - narrowest).abs() < 1e-9);
        }

        #[test]
        fn grown_bounds_hold_every_walk(a in anywhere(), b in anywhere(), power in -1.0..7.4) {
            let metres = 10f64.powf(power);
            let grown = Bounds::around([a, b]).unwrap().grown(metres);
            prop_assert!(grown.west.abs() <= 180.0 && grown.east.abs() <= 180.0);
            for step in 0..64 {
                prop_assert!(grown.contains(walk(a, f64::from(step) / 64.0, metres)));
            }
        }
    }

    #[test]
    fn bounds_cross_the_antimeridian_and_stay_tight() {
        let bounds = Bounds::around([[179.0, 0.0], [-177.0, 0.0]]).unwrap();
        assert_eq!(bounds.centre(), [-179.0, 0.0]);
        let grown = bounds.grown(METRES_PER_DEGREE);
        assert!(grown.contains([178.01, 0.99]) && !grown.contains([177.99, 0.0]));
        assert_eq!(Bounds::around([]), None);
    }
}
