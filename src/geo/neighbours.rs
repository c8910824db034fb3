//! Each site's exact nearest neighbours, found on all cores.

use rayon::prelude::*;

use super::tree::{Nearest, Tree};
use super::{Frame, Part, Sites};

const SITES_A_TASK: usize = 1_024;

/// Sites as points, in metres: the space in which neighbours are near.
#[derive(Clone, Debug)]
pub struct Space {
    pub dimensions: usize,
    /// The first dimensions, which are the place: 2 in a flat frame, and 3 on the sphere.
    pub place: usize,
    pub coordinates: Vec<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Neighbour {
    pub site: u32,
    pub metres: f32,
}

pub struct Neighbours {
    most: usize,
    counts: Vec<u16>,
    lists: Vec<Neighbour>,
}

impl Space {
    pub fn of(sites: &Sites, part: &Part) -> Self {
        let place = if part.frame == Frame::Sphere { 3 } else { 2 };
        let point = |&site: &u32| {
            let place = part.frame.metres(sites.untied(site)).into_iter().take(place);
            place.chain(sites.features_of(site).iter().copied())
        };
        Self {
            dimensions: place + sites.dimensions,
            place,
            coordinates: part.sites.iter().flat_map(point).collect(),
        }
    }

    pub fn point(&self, site: usize) -> &[f64] {
        &self.coordinates[site * self.dimensions..][..self.dimensions]
    }
}

impl Neighbours {
    /// Up to `most` other sites within `radius_m` of each.
    pub fn find(space: &Space, most: usize, radius_m: f64) -> Self {
        let (tree, sites) =
            (Tree::new(&space.coordinates, space.dimensions), space.coordinates.len() / space.dimensions);
        let most = most.min(sites.saturating_sub(1)).max(1);
        let (mut counts, mut lists) = (vec![0; sites], vec![Neighbour::default(); sites * most]);
        let tasks =
            lists.par_chunks_mut(most * SITES_A_TASK).zip(counts.par_chunks_mut(SITES_A_TASK)).enumerate();
        tasks.for_each(|(task, (lists, counts))| {
            let mut nearest = Nearest::new(most + 1);
            for ((site, list), count) in (task * SITES_A_TASK..).zip(lists.chunks_mut(most)).zip(counts) {
                tree.search(space.point(site), radius_m, &mut nearest);
                let others = nearest.found.iter().filter(|(_, other)| *other as usize != site);
                for (slot, &(square, other)) in list.iter_mut().zip(others) {
                    *slot = Neighbour { site: other, metres: square.sqrt() as f32 };
                    *count += 1;
                }
            }
        });
        Self { most, counts, lists }
    }

    /// Nearest first; of two at one distance, the lower number first.
    pub fn of(&self, site: usize) -> &[Neighbour] {
        &self.lists[site * self.most..][..usize::from(self.counts[site])]
    }

    /// For each site, the later ones that are among its first `top_k` and have it among theirs.
    pub fn partners(&self, top_k: usize) -> Vec<Vec<u32>> {
        let chosen = |site: u32| self.of(site as usize).iter().take(top_k).map(|neighbour| neighbour.site);
        let of_site = |site: u32| {
            chosen(site).filter(|&other| other > site && chosen(other).any(|back| back == site)).collect()
        };
        (0..self.counts.len() as u32).into_par_iter().map(of_site).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(60))]

        /// Small whole numbers give many ties, equal points, and distances of just the radius.
        #[test]
        fn neighbours_and_pairs_are_those_of_brute_force(
            values in prop::collection::vec(0u8..12, 0..600),
            dimensions in 2usize..6,
            most in 1usize..30,
            radius in 1u8..9,
        ) {
            let sites = values.len() / dimensions;
            let coordinates = values[..sites * dimensions].iter().map(|&value| f64::from(value)).collect();
            let space = Space { dimensions, place: 2, coordinates };
            let apart = |a: usize, b: usize| space.point(a).iter().zip(space.point(b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
            let expected = Vec::from_iter((0..sites).map(|site| {
                let mut others = Vec::from_iter((0..sites).filter(|&other| other != site && apart(site, other) <= f64::from(radius)));
                others.sort_by(|&a, &b| apart(site, a).total_cmp(&apart(site, b)));
                Vec::from_iter(others.into_iter().take(most).map(|other| Neighbour { site: other as u32, metres: apart(site, other) as f32 }))
            }));

            let found = Neighbours::find(&space, most, f64::from(radius));
            prop_assert_eq!(Vec::from_iter((0..sites).map(|site| found.of(site).to_vec())), expected.clone());
            let chose = |a: u32, b: u32| expected[a as usize].iter().take(4).any(|neighbour| neighbour.site == b);
            let all = (0..sites as u32).flat_map(|a| (a + 1..sites as u32).map(move |b| [a, b]));
            let mut pairs = Vec::from_iter((0..).zip(found.partners(4)).flat_map(|(a, others)| others.into_iter().map(move |b| [a, b])));
            pairs.sort_unstable();
            prop_assert_eq!(pairs, Vec::from_iter(all.filter(|&[a, b]| chose(a, b) && chose(b, a))));
        }
    }
}
