//! Finds each site's exact nearest neighbours, using all cores.

use rayon::prelude::*;

use super::tree::{Nearest, Tree};
use super::{Frame, Part, Sites};

const SITES_PER_TASK: usize = 1_024;

/// The sites of one part as points in a Euclidean space, in metres. Neighbours are searched in this space.
#[derive(Clone, Debug)]
pub struct Space {
    /// How many coordinates each site has: those of its position, and then one for each feature.
    pub dimensions: usize,
    /// How many of the leading coordinates are the position: 2 in a flat frame, and 3 on the sphere.
    pub place: usize,
    /// The coordinates of all sites, one site after another.
    pub coordinates: Vec<f64>,
}

/// A nearby site, by its index in the [`Space`], and the distance to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Neighbour {
    pub site: u32,
    pub metres: f32,
}

/// The nearest neighbours of every site in a [`Space`].
pub struct Neighbours {
    most: usize,
    /// How many neighbours each site has.
    counts: Vec<u16>,
    /// The neighbour lists. Each site has `most` slots, of which the first `counts[site]` are filled.
    lists: Vec<Neighbour>,
}

impl Space {
    /// Places the sites of `part` in the part's frame, with their features as further coordinates.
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

    /// Returns the coordinates of one site.
    pub fn point(&self, site: usize) -> &[f64] {
        &self.coordinates[site * self.dimensions..][..self.dimensions]
    }
}

impl Neighbours {
    /// Finds, for each site, up to `most` other sites within `radius_m`.
    pub fn find(space: &Space, most: usize, radius_m: f64) -> Self {
        let tree = Tree::new(&space.coordinates, space.dimensions);
        let sites = space.coordinates.len() / space.dimensions;
        let most = most.min(sites.saturating_sub(1)).max(1);
        let mut counts = vec![0; sites];
        let mut lists = vec![Neighbour::default(); sites * most];
        let tasks = lists
            .par_chunks_mut(most * SITES_PER_TASK)
            .zip(counts.par_chunks_mut(SITES_PER_TASK))
            .enumerate();
        tasks.for_each(|(task, (lists, counts))| {
            let mut nearest = Nearest::new(most + 1);
            for ((site, list), count) in (task * SITES_PER_TASK..).zip(lists.chunks_mut(most)).zip(counts) {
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

    /// Returns the site's neighbours, nearest first. Of two at the same distance, the lower index comes
    /// first.
    pub fn of(&self, site: usize) -> &[Neighbour] {
        &self.lists[site * self.most..][..usize::from(self.counts[site])]
    }

    /// Returns each site's mutual neighbours: the sites that are among its `top_k` nearest and have it among
    /// theirs. Each pair is listed once, under its lower index.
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
            let expected: Vec<_> = (0..sites).map(|site| {
                let mut others: Vec<_> = (0..sites).filter(|&other| other != site && apart(site, other) <= f64::from(radius)).collect();
                others.sort_by(|&a, &b| apart(site, a).total_cmp(&apart(site, b)));
                others.into_iter().take(most).map(|other| Neighbour { site: other as u32, metres: apart(site, other) as f32 }).collect::<Vec<_>>()
            }).collect();

            let found = Neighbours::find(&space, most, f64::from(radius));
            prop_assert_eq!((0..sites).map(|site| found.of(site).to_vec()).collect::<Vec<_>>(), expected.clone());
            let chose = |a: u32, b: u32| expected[a as usize].iter().take(4).any(|neighbour| neighbour.site == b);
            let all = (0..sites as u32).flat_map(|a| (a + 1..sites as u32).map(move |b| [a, b]));
            let mut pairs: Vec<_> = (0..).zip(found.partners(4)).flat_map(|(a, others)| others.into_iter().map(move |b| [a, b])).collect();
            pairs.sort_unstable();
            prop_assert_eq!(pairs, all.filter(|&[a, b]| chose(a, b) && chose(b, a)).collect::<Vec<_>>());
        }
    }
}
