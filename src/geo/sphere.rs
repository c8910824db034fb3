//! Positions and distances.

/// `[longitude, latitude]` in degrees.
pub type Position = [f64; 2];

/// The Earth's radius in metres, as Neo4j's `point.distance` takes it.
pub const EARTH_M: f64 = 6_378_140.0;
pub const METRES_PER_DEGREE: f64 = EARTH_M * std::f64::consts::PI / 180.0;

/// Returns the great-circle distance in metres, by the same haversine formula as `point.distance`.
pub fn distance(a: Position, b: Position) -> f64 {
    let [a, b] = [a, b].map(|p| p.map(f64::to_radians));
    let haversine = |angle: f64| (angle / 2.0).sin().powi(2);
    let share = (haversine(b[1] - a[1]) + a[1].cos() * b[1].cos() * haversine(b[0] - a[0])).clamp(0.0, 1.0);
    EARTH_M * 2.0 * share.sqrt().atan2((1.0 - share).sqrt())
}

/// Returns the position's three-dimensional coordinates, in metres from the Earth's centre.
pub fn on_sphere(p: Position) -> [f64; 3] {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] = p.map(|degrees| degrees.to_radians().sin_cos());
    [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat].map(|unit| unit * EARTH_M)
}

/// Whether the position is in range and is not (0, 0), which is what a failed geocoder writes.
pub fn is_usable(p: Position) -> bool {
    p[0].abs() <= 180.0 && p[1].abs() <= 90.0 && p != [0.0, 0.0]
}

/// Returns the Euclidean similarity that GDS gives two positions that are `radius_m` apart, when their
/// coordinates are in degrees.
pub fn cutoff(radius_m: f64) -> f64 {
    1.0 / (1.0 + radius_m / METRES_PER_DEGREE)
}

/// Returns the weighted centre of the points on the sphere. If they cancel out, it returns the first point,
/// and if there are none, (0, 0).
pub fn centroid(points: &[Position], weights: &[u32]) -> Position {
    let first = points.first().copied().unwrap_or_default();
    if points.iter().all(|&p| canonical(p) == canonical(first)) {
        return first;
    }
    let mut sum = [0.0; 3];
    for (&p, &weight) in points.iter().zip(weights) {
        for (total, metres) in sum.iter_mut().zip(on_sphere(p)) {
            *total += metres * f64::from(weight);
        }
    }
    let [x, y, z] = sum;
    if x.hypot(y).hypot(z) < 1e-3 {
        return first;
    }
    above(sum)
}

/// Returns the position that lies straight above three-dimensional coordinates.
pub fn above([x, y, z]: [f64; 3]) -> Position {
    [y.atan2(x), z.atan2(x.hypot(y))].map(f64::to_degrees)
}

/// Gives each place a single representation: negative zero becomes zero, longitude 180 becomes -180, and a
/// pole has longitude 0.
pub(super) fn canonical([longitude, latitude]: Position) -> Position {
    if latitude.abs() == 90.0 {
        return [0.0, latitude];
    }
    [if longitude == 180.0 { -180.0 } else { longitude + 0.0 }, latitude + 0.0]
}

/// Shifts `longitude` by whole turns to within 180° of `centre`. If it is there already, it is returned
/// exactly.
pub fn near(longitude: f64, centre: f64) -> f64 {
    let offset = longitude - centre;
    if offset.abs() <= 180.0 { longitude } else { longitude - 360.0 * (offset / 360.0).round() }
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Anywhere, but often at ±180° or a pole.
    pub fn anywhere() -> impl Strategy<Value = Position> {
        let longitude = prop_oneof![3 => -180.0..180.0, 1 => Just(180.0), 1 => Just(-180.0)];
        let latitude = prop_oneof![6 => -90.0..90.0, 1 => Just(90.0), 1 => -90.0..-89.99];
        (longitude, latitude).prop_map(Position::from)
    }

    /// Where a walk of `metres` from `start` ends; the bearing is in turns.
    pub fn walk(start: Position, bearing: f64, metres: f64) -> Position {
        let [(sin_lon, cos_lon), (sin_lat, cos_lat)] = start.map(|degrees| degrees.to_radians().sin_cos());
        let (east, north) = (bearing * std::f64::consts::TAU).sin_cos();
        let (along, up) = (metres / EARTH_M).sin_cos();
        let outward = up * cos_lat - along * north * sin_lat;
        let (x, y) = (outward * cos_lon - along * east * sin_lon, outward * sin_lon + along * east * cos_lon);
        [y.atan2(x), (up * sin_lat + along * north * cos_lat).atan2(x.hypot(y))].map(f64::to_degrees)
    }

    pub fn chord(a: [f64; 3], b: [f64; 3]) -> f64 {
        (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn distances_chords_and_centroids_agree(a in anywhere(), bearing in 0.0..1.0, metres in 0.1..1e7) {
            let b = walk(a, bearing, metres);
            prop_assert!((distance(a, b) - metres).abs() < 1e-5);
            let straight = 2.0 * EARTH_M * (metres / EARTH_M / 2.0).sin();
            prop_assert!((chord(on_sphere(a), on_sphere(b)) - straight).abs() < 1e-5);
            prop_assert!(distance(centroid(&[a, b], &[3, 3]), walk(a, bearing, metres / 2.0)) < 1e-5);
            prop_assert!(distance(centroid(&[a, b], &[3, 1]), a) < metres * 0.26);
            prop_assert_eq!(centroid(&[a, a, a], &[1, 2, 3]), a);
        }
    }

    #[test]
    fn usable_positions() {
        assert!([[180.0, -90.0], [0.0, 1e-9]].into_iter().all(is_usable));
        let unusable = [[-0.0, 0.0], [f64::NAN, 1.0], [1.0, f64::INFINITY], [180.1, 1.0], [1.0, 90.1]];
        assert!(!unusable.into_iter().any(is_usable));
    }

    #[test]
    fn the_cutoff_of_one_degree_is_a_half() {
        assert!((cutoff(distance([5.0, 0.0], [5.0, 1.0])) - 0.5).abs() < 1e-12);
    }
}
