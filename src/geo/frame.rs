//! Coordinate systems in which Euclidean distance matches distance on the ground.

use super::bounds::Bounds;
use super::sphere::{METRES_PER_DEGREE, Position, near, on_sphere};

/// The greatest ratio between a flat frame's distances and true ones.
pub(super) const TOLERANCE: f64 = 1.01;
/// The largest search radius that a frame has to support.
const MAX_RADIUS_M: f64 = 50_000.0;
/// No frame is flat beyond this latitude. Nearer to a pole, parallels bend noticeably within one search
/// radius, and no scale factor can correct that.
const MAX_FLAT_LATITUDE: f64 = 85.0;

/// A *frame* is a way to turn longitude and latitude into Euclidean coordinates in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Frame {
    /// A plane, in which longitudes are multiplied by `lon_scale`. `meridian` is its central longitude.
    Flat { lon_scale: f64, meridian: f64 },
    /// Three-dimensional coordinates from the Earth's centre, which work everywhere.
    Sphere,
}

impl Frame {
    /// Chooses the frame for `bounds`. It is flat if one longitude scale errs by at most 1% all over them,
    /// and if they stay clear of the seam opposite the central meridian, where longitudes wrap around.
    pub fn fitting(bounds: Bounds) -> Frame {
        let has_room_for_seam = bounds.grown(MAX_RADIUS_M).width() < 360.0;
        match lon_scale(bounds.south, bounds.north) {
            Some(lon_scale) if has_room_for_seam => Frame::Flat { lon_scale, meridian: bounds.centre()[0] },
            _ => Frame::Sphere,
        }
    }

    /// Shifts `longitude` to within 180° of a flat frame's meridian, so that it is continuous across ±180°.
    pub fn unwrapped(&self, longitude: f64) -> f64 {
        match *self {
            Frame::Flat { meridian, .. } => near(longitude, meridian),
            Frame::Sphere => longitude,
        }
    }

    /// Returns the coordinates of `p` in metres. In a flat frame, the third is 0.
    pub fn metres(&self, p: Position) -> [f64; 3] {
        match *self {
            Frame::Flat { lon_scale, .. } => {
                [p[1], self.unwrapped(p[0]) * lon_scale, 0.0].map(|degrees| degrees * METRES_PER_DEGREE)
            }
            Frame::Sphere => on_sphere(p),
        }
    }
}

/// Returns the cosine of the middle latitude, if that scale is within [`TOLERANCE`] all the way from `south`
/// to `north`.
pub(super) fn lon_scale(south: f64, north: f64) -> Option<f64> {
    let highest = south.abs().max(north.abs());
    let lowest = south.max(-north).max(0.0);
    let [least, scale, most] = [highest, south.midpoint(north), lowest].map(|lat| lat.to_radians().cos());
    let is_accurate = scale <= least * TOLERANCE && most <= scale * TOLERANCE;
    (highest <= MAX_FLAT_LATITUDE && is_accurate).then_some(scale)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::sphere::tests::{anywhere, chord, walk};
    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn a_fitting_frame_keeps_near_distances(
            a in anywhere(), bearings in [0.0..1.0, 0.0..1.0], metres in 0.1..MAX_RADIUS_M, far in 0.0..4e5,
        ) {
            let b = walk(a, bearings[0], metres);
            let frame = Frame::fitting(Bounds::around([a, b, walk(a, bearings[1], far)]).unwrap());
            prop_assert!((chord(frame.metres(a), frame.metres(b)) / metres - 1.0).abs() <= 0.01);
        }
    }

    #[test]
    fn a_city_is_flat_but_not_a_country_a_pole_or_a_belt() {
        let fit = |[west, south, east, north]: [f64; 4]| Frame::fitting(Bounds { west, south, east, north });
        let city = fit([179.5, 40.0, -179.5, 41.0]);
        assert_eq!(city, Frame::Flat { lon_scale: 40.5f64.to_radians().cos(), meridian: 180.0 });
        assert_eq!(city.unwrapped(-179.75), 180.25);
        for bounds in [[0.0, 40.0, 1.0, 42.0], [0.0, 90.0, 0.0, 90.0], [-179.9, 0.0, 179.9, 1.0]] {
            assert_eq!(fit(bounds), Frame::Sphere);
        }
    }
}
