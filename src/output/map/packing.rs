//! Turns positions into the compact array that the page reads.

/// The scale of packed positions. One unit is about a centimetre, and 180° still fits an `i32`.
pub const UNITS_PER_DEGREE: f64 = 1e7;

/// Gathers every position into one array of little-endian `i32` pairs.
pub struct Packer {
    /// The longitude that packed longitudes count from.
    pub meridian: f64,
    pub bytes: Vec<u8>,
}

impl Packer {
    /// Appends the finite ones of `positions`, and returns the range of indexes that they take up, end
    /// excluded.
    pub fn pack(&mut self, positions: &[[f64; 2]]) -> [usize; 2] {
        let start = self.bytes.len() / 8;
        for &position in positions.iter().filter(|position| is_finite(position)) {
            self.bytes.extend(units(self.meridian, position).into_iter().flat_map(i32::to_le_bytes));
        }
        [start, self.bytes.len() / 8]
    }

    /// The units of the position that was packed at `index`.
    pub fn at(&self, index: usize) -> [i32; 2] {
        let numbers = self.bytes.as_chunks().0;
        [numbers[2 * index], numbers[2 * index + 1]].map(i32::from_le_bytes)
    }
}

/// Rounds a position to the whole units in which the page gets it.
pub fn units(meridian: f64, [longitude, latitude]: [f64; 2]) -> [i32; 2] {
    [east_of(meridian, longitude), latitude].map(|degrees| (degrees * UNITS_PER_DEGREE).round() as i32)
}

pub fn is_finite(position: &[f64; 2]) -> bool {
    position.iter().all(|degrees| degrees.is_finite())
}

/// Returns how many degrees `longitude` lies east of `meridian`, from -180 to 180.
pub fn east_of(meridian: f64, longitude: f64) -> f64 {
    (longitude - meridian + 180.0).rem_euclid(360.0) - 180.0
}

/// Chooses the map's central longitude. It lies opposite the widest band without positions, so that the map's
/// seam cuts through nothing.
pub fn meridian(positions: impl Iterator<Item = [f64; 2]>) -> f64 {
    let mut taken = [false; 360];
    for position in positions.filter(is_finite) {
        taken[position[0].rem_euclid(360.0) as usize % 360] = true;
    }
    let free_from = |start: usize| (start..start + 360).take_while(|degree| !taken[degree % 360]).count();
    match (0..360).map(|start| (free_from(start), start)).max() {
        Some((width @ 1..360, start)) => east_of(0.0, start as f64 + width as f64 / 2.0 + 180.0),
        _ => 0.0,
    }
}
