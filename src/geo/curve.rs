//! Hilbert curves, which order positions so that near ones mostly follow one another.

use rayon::prelude::*;

use super::sphere::Position;

/// The offsets of the three curves, in degrees. No two of them put a large cell's border in the same place.
const SHIFTS: [Position; 3] = [[0.0, 0.0], [120.0, 30.0], [60.0 / 7.0, -90.0 / 3.3]];

/// Returns the position's index along a Hilbert curve that runs through square cells of about a centimetre.
pub fn hilbert([longitude, latitude]: Position) -> u64 {
    let [mut x, mut y] =
        [longitude, latitude].map(|degrees| ((degrees + 180.0) / 360.0 * 2f64.powi(32)) as u32);
    let mut place = 0;
    for bit in (0..32).rev() {
        let (right, up) = (x >> bit & 1, y >> bit & 1);
        place = place << 2 | u64::from((3 * right) ^ up);
        // The lower quadrants are transposed, and the lower right one is also mirrored. This uses bit masks,
        // because the processor would mispredict branches.
        let lower = up.wrapping_sub(1);
        let change = ((x ^ y) & lower) ^ (lower & right.wrapping_neg());
        (x, y) = (x ^ change, y ^ change);
    }
    place
}

/// Returns each point's *companions*: the points of lower index that are next to it on any of three shifted
/// Hilbert curves. They are cheap guesses at its neighbours. One curve would not do, since it separates many
/// near points at the borders of its cells.
pub fn companions(points: &[Position]) -> Vec<Vec<u32>> {
    let mut companions = vec![Vec::new(); points.len()];
    for [east, north] in SHIFTS {
        let place = |(point, &[longitude, latitude]): (usize, &Position)| {
            (hilbert([(longitude + east + 180.0).rem_euclid(360.0) - 180.0, latitude + north]), point as u32)
        };
        let mut order: Vec<(u64, u32)> = points.par_iter().enumerate().map(place).collect();
        order.par_sort_unstable();
        for pair in order.windows(2) {
            let (earlier, later) = (pair[0].1.min(pair[1].1), pair[0].1.max(pair[1].1));
            if !companions[later as usize].contains(&earlier) {
                companions[later as usize].push(earlier);
            }
        }
    }
    companions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn companions_are_earlier_and_bridge_a_border_of_the_first_curve() {
        let mut random = fastrand::Rng::with_seed(1);
        let points: Vec<_> =
            (0..2_000).map(|_| [random.f64() * 0.02 - 0.01, 51.0 + random.f64() * 0.02]).collect();
        let pairs: Vec<_> = companions(&points)
            .into_iter()
            .enumerate()
            .flat_map(|(a, all)| all.into_iter().map(move |b| (a, b as usize)))
            .collect();
        assert!(pairs.iter().all(|(later, earlier)| earlier < later));
        let near: Vec<_> = pairs
            .iter()
            .filter(|&&(a, b)| super::super::sphere::distance(points[a], points[b]) < 120.0)
            .collect();
        assert!(near.len() * 10 > pairs.len() * 9);
        assert!(near.iter().filter(|&&&(a, b)| points[a][0] * points[b][0] < 0.0).count() > 20);
    }
}
