//! Merges equal points into weighted sites, in an order that does not depend on the input's.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::curve::hilbert;
use super::sphere::{Position, canonical};

/// The distinct points of an input. A *site* stands for all the points that have the same position and the
/// same features, such as the deliveries to one address. A site is identified by its index in these lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sites {
    /// The position of each site.
    pub positions: Vec<Position>,
    /// How many features each site has. A feature is a number that counts towards distance, like a
    /// coordinate.
    pub dimensions: usize,
    /// The features of all sites, with `dimensions` values for each.
    pub features: Vec<f64>,
    /// How many points each site stands for.
    pub weights: Vec<u32>,
    /// For each input point, the index of its site.
    pub of_point: Vec<u32>,
}

impl Sites {
    /// Merges the points that have equal positions and features. `features` holds `dimensions` values for
    /// each point.
    ///
    /// Sites are ordered along one Hilbert curve over the whole world, so two of them keep their order
    /// whatever else the input holds.
    pub fn gather(points: &[Position], dimensions: usize, features: &[f64]) -> Sites {
        let position = |point: u32| canonical(points[point as usize]);
        // Adding zero turns -0.0 into 0.0.
        let features =
            |point: u32| features[point as usize * dimensions..][..dimensions].iter().map(|f| f + 0.0);
        let values = |point: u32| position(point).into_iter().chain(features(point));
        let compare = |a: &(u64, u32), b: &(u64, u32)| {
            a.0.cmp(&b.0).then_with(|| {
                let mut orders = values(a.1).zip(values(b.1)).map(|(a, b)| a.total_cmp(&b));
                orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            })
        };
        let mut order: Vec<(u64, u32)> =
            (0..points.len() as u32).into_par_iter().map(|point| (hilbert(position(point)), point)).collect();
        order.par_sort_unstable_by(compare);

        let mut sites = Sites { dimensions, of_point: vec![0; points.len()], ..Sites::default() };
        for (site, equals) in order.chunk_by(|a, b| compare(a, b).is_eq()).enumerate() {
            sites.positions.push(position(equals[0].1));
            sites.features.extend(features(equals[0].1));
            sites.weights.push(equals.len() as u32);
            for &(_, point) in equals {
                sites.of_point[point as usize] = site as u32;
            }
        }
        sites
    }

    pub fn features_of(&self, site: u32) -> &[f64] {
        &self.features[site as usize * self.dimensions..][..self.dimensions]
    }

    /// Returns the site's position, moved by at most 0.1 mm to break ties in distance. The move depends on
    /// that site alone.
    ///
    /// Rounded coordinates lie on a grid, where many neighbours are equally near. gds.knn breaks such ties at
    /// random, and one delivery more or less changes all its random choices. After the move, each site has
    /// exactly one set of nearest neighbours.
    pub fn untied(&self, site: u32) -> Position {
        const MOST_DEGREES: f64 = 1e-9;
        let position = self.positions[site as usize];
        let mix = |hash: u64, value: &f64| {
            let product = (hash ^ value.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            (product ^ product >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(29)
        };
        let hash = position.iter().chain(self.features_of(site)).fold(1, mix);
        let shares = [hash >> 32, hash & 0xFFFF_FFFF].map(|bits| bits as f64 / 2f64.powi(32));
        // Moving towards (0, 0) keeps the longitude and latitude in range.
        [0, 1].map(|axis| position[axis] - (MOST_DEGREES * shares[axis]).copysign(position[axis]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    fn gather(rows: &[[f64; 3]]) -> Sites {
        let (points, features): (Vec<Position>, Vec<f64>) = rows.iter().map(|r| ([r[0], r[1]], r[2])).unzip();
        Sites::gather(&points, 1, &features)
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn equal_points_unite_in_an_order_of_their_own(rows in prop::collection::vec([
            select(vec![-180.0, 180.0, 0.0, -0.0, 7.0, 7.0 + 1e-12]),
            select(vec![0.0, -0.0, 50.0, 90.0]),
            select(vec![0.0, -0.0, 2.0]),
        ], 0..40)) {
            let sites = gather(&rows);
            let fewer = gather(&rows[..rows.len() / 2]);
            for (i, a) in rows.iter().enumerate() {
                let site = sites.of_point[i];
                let is_equal = |b: &[f64]| a[1..] == b[1..] && ((a[0] - b[0]) % 360.0 == 0.0 || a[1] == 90.0);
                let [longitude, latitude] = sites.positions[site as usize];
                prop_assert!(is_equal(&[longitude, latitude, sites.features[site as usize]]));
                prop_assert_eq!(sites.weights[site as usize] as usize, rows.iter().filter(|b| is_equal(*b)).count());
                for (j, b) in rows.iter().enumerate() {
                    prop_assert_eq!(site == sites.of_point[j], is_equal(b));
                    if i.max(j) < fewer.of_point.len() {
                        prop_assert_eq!(site < sites.of_point[j], fewer.of_point[i] < fewer.of_point[j]);
                    }
                }
            }
            let mut reversed = gather(&rows.iter().rev().copied().collect::<Vec<_>>());
            reversed.of_point.reverse();
            prop_assert_eq!(format!("{reversed:?}"), format!("{sites:?}"));
        }
    }

    #[test]
    fn untied_sites_of_a_grid_have_no_two_neighbours_equally_near() {
        let points: Vec<_> =
            (0..400).map(|i| [i % 20, i / 20].map(|c| 40.0 + f64::from(c) / 8192.0)).collect();
        let sites = Sites::gather(&points, 0, &[]);
        let apart = |a: Position, b: Position| (a[0] - b[0]).hypot(a[1] - b[1]);
        for site in 0..400 {
            assert!(apart(sites.untied(site), sites.positions[site as usize]) < 1.5e-9);
            let mut distances: Vec<_> =
                (0..400).map(|other| apart(sites.untied(site), sites.untied(other))).collect();
            distances.sort_by(f64::total_cmp);
            assert!(distances[..12].is_sorted_by(|a, b| a < b), "{site}");
        }
    }

    #[test]
    fn the_order_steps_from_cell_to_neighbouring_cell() {
        let side = 45.0 / 16.0;
        let points: Vec<Position> =
            (0..256).map(|i| [i % 16, i / 16].map(|c| (f64::from(c) + 0.5) * side)).collect();
        for pair in Sites::gather(&points, 0, &[]).positions.windows(2) {
            assert_eq!((pair[0][0] - pair[1][0]).abs() + (pair[0][1] - pair[1][1]).abs(), side);
        }
    }
}
