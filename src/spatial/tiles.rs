//! Cuts a part into tiles, so that GDS can use several cores. A seeded algorithm is repeatable only on one
//! core, but separate tiles can run side by side.
//!
//! The cut depends on the sites alone, so the result is the same for any number of cores and any free memory. A
//! community ends at its tile's border. The steps that follow look across it, as they do across any community's.

use std::ops::Range;

/// Returns each tile as a range in the part's list of sites. No tile has more than `most` sites.
///
/// The sites stand in the order of a Hilbert curve, so each stretch of them is a compact area.
pub fn tiles(sites: usize, most: usize) -> Vec<Range<usize>> {
    // An even number of equal tiles keeps two cores busy to the end.
    let count = if sites <= most { 1 } else { sites.div_ceil(most).next_multiple_of(2).min(sites) };
    (0..count).map(|tile| tile * sites / count..(tile + 1) * sites / count).collect()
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

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn tiles_hold_each_site_once_and_are_even(sites in 1..5_000usize, most in 1..700usize) {
            let tiles = tiles(sites, most);
            prop_assert!(tiles.iter().cloned().flatten().eq(0..sites));
            let sizes = Vec::from_iter(tiles.iter().map(Range::len));
            prop_assert!(sizes.iter().all(|&size| (1..=most).contains(&size) && size.abs_diff(sizes[0]) <= 1));
        }
    }

    #[test]
    fn a_pair_across_a_border_is_in_neither_tile() {
        let partners = [vec![1], vec![2], vec![3], vec![]];
        assert_eq!(pairs_within(&partners, &(0..2)), [vec![1], vec![]]);
        assert_eq!(pairs_within(&partners, &(2..4)), [vec![1], vec![]]);
    }
}
