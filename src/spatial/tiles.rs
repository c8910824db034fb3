//! Cuts a part into tiles, so that GDS can use several cores. A seeded algorithm is repeatable only on one
//! core, but separate tiles can run side by side.
//!
//! The cut depends on the sites alone, so the result is the same for any number of cores and any free memory. A
//! community ends at its tile's border. The steps that follow look across it, as they do across any community's.

use std::ops::Range;

use crate::geo::{Part, Sites, hilbert};

/// A cut may lie this many hundredths of the largest tile before or after the place that makes equal tiles.
const LEEWAY_PERCENT: usize = 2;

/// Returns each tile as a range in the part's list of sites. No tile has more than `most` sites.
///
/// The sites stand in the order of a Hilbert curve, so each stretch of them is a compact area.
pub fn tiles(sites: &Sites, part: &Part, most: usize) -> Vec<Range<usize>> {
    stretches(part.sites.len(), most, |at| hilbert(sites.positions[part.sites[at] as usize]))
}

/// Cuts a list of sites into nearly equal stretches. `place` gives a site's index along the curve.
///
/// Exactly equal stretches would all shift when one site comes or goes, and clusters far from it could change.
/// So each cut is made nearby, where the curve crosses the border of its largest cell, which stays where it is.
fn stretches(sites: usize, most: usize, place: impl Fn(usize) -> u64) -> Vec<Range<usize>> {
    let leeway = most.min(sites) * LEEWAY_PERCENT / 100;
    // An even number of tiles keeps two cores busy to the end.
    let count =
        if sites <= most { 1 } else { sites.div_ceil(most - 2 * leeway).next_multiple_of(2).min(sites) };
    let mut cuts = vec![0];
    for tile in 1..count {
        let equal = tile * sites / count;
        // The higher the first bit in which two places differ, the larger are the cells that they lie apart in.
        let cut = (equal - leeway..=equal + leeway).max_by_key(|&cut| place(cut - 1) ^ place(cut));
        cuts.push(cut.unwrap_or(equal));
    }
    cuts.push(sites);
    cuts.windows(2).map(|ends| ends[0]..ends[1]).collect()
}

/// The pairs that lie wholly in `tile`, with its sites numbered from 0.
pub fn pairs_within(partners: &[Vec<u32>], tile: &Range<usize>) -> Vec<Vec<u32>> {
    let inside = |others: &Vec<u32>| {
        let others = others.iter().filter(|&&other| tile.contains(&(other as usize)));
        others.map(|&other| other - tile.start as u32).collect()
    };
    partners[tile.clone()].iter().map(inside).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sorted_places(count: usize, seed: u64) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut places: Vec<_> = (0..count).map(|_| random.u64(..)).collect();
        places.sort_unstable();
        places
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn tiles_hold_each_site_once_and_are_nearly_equal(sites in 1..5_000usize, most in 1..700usize, seed: u64) {
            let places = sorted_places(sites, seed);
            let tiles = stretches(sites, most, |at| places[at]);
            prop_assert!(tiles.iter().cloned().flatten().eq(0..sites));
            for size in tiles.iter().map(Range::len) {
                prop_assert!((1..=most).contains(&size));
                prop_assert!(size.abs_diff(sites / tiles.len()) <= 1 + most * 2 * LEEWAY_PERCENT / 100);
            }
        }
    }

    #[test]
    fn the_tiles_stay_where_they_are_when_a_few_sites_go() {
        let places = sorted_places(90_000, 1);
        let first_places = |places: &[u64]| {
            let tiles = stretches(places.len(), 25_000, |at| places[at]);
            tiles[1..].iter().map(|tile| places[tile.start]).collect::<Vec<_>>()
        };
        assert_eq!(first_places(&places).len(), 3);
        for gone in 1..20 {
            assert_eq!(first_places(&places[gone..]), first_places(&places));
        }
    }

    #[test]
    fn a_pair_across_a_border_is_in_neither_tile() {
        let partners = [vec![1], vec![2], vec![3], vec![]];
        assert_eq!(pairs_within(&partners, &(0..2)), [vec![1], vec![]]);
        assert_eq!(pairs_within(&partners, &(2..4)), [vec![1], vec![]]);
    }
}
