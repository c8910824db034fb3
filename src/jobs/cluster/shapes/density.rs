//! What a site's neighbours say about the density around it.

use rayon::prelude::*;

use super::inertia::Inertia;
use super::rules::{NEIGHBOURS, Rules};
use crate::geo::{Neighbours, Space};

/// Keeps logarithms and ratios finite where sites all but coincide.
const LEAST_METRES: f32 = 0.001;
/// Beyond this a dimension is chance, or a clump seen from afar.
const MOST_DIMENSIONS: f32 = 3.0;
/// The neighbours that are a site's own surroundings.
pub const CLOSE: usize = 8;

/// Around each site, so many of the busiest addresses count as no busier than the next. Otherwise one block of
/// flats would be a step in density, and cut its blob into a core and a ring.
const BUSIEST: usize = 2;

pub struct Graph<'a> {
    pub space: &'a Space,
    pub weights: &'a [u32],
    pub rules: Rules,
    pub inertia: &'a Inertia,
    /// Half the logarithm of the mean weight around each site: four deliveries a site are like half the spacing.
    pub crowd: Vec<f32>,
    neighbours: &'a Neighbours,
}

impl<'a> Graph<'a> {
    pub fn new(
        space: &'a Space,
        neighbours: &'a Neighbours,
        weights: &'a [u32],
        inertia: &'a Inertia,
        rules: Rules,
    ) -> Self {
        let mut graph = Self { space, weights, rules, inertia, crowd: Vec::new(), neighbours };
        graph.crowd = graph.each(|site| {
            let around = graph.near(site, NEIGHBOURS).map(|(other, _)| other).chain([site]);
            let mut weights = Vec::from_iter(around.map(|site| weights[site]));
            let rank = BUSIEST.min(weights.len() - 1);
            let most = *weights.select_nth_unstable_by(rank, |a, b| b.cmp(a)).1;
            mean(weights.into_iter().map(|weight| weight.min(most) as f32)).ln() / 2.0
        });
        graph
    }

    /// The weight of the lightest cluster. One delivery alone is never a cluster.
    pub fn least(&self) -> u64 {
        self.rules.min_cluster_size.max(2)
    }

    /// The first `most` neighbours and their distances.
    pub fn near(&self, site: usize, most: usize) -> impl Iterator<Item = (usize, f32)> {
        let neighbours = self.neighbours.of(site).iter().take(most.min(NEIGHBOURS));
        neighbours.map(|neighbour| (neighbour.site as usize, neighbour.metres))
    }

    pub fn each(&self, value: impl Fn(usize) -> f32 + Send + Sync) -> Vec<f32> {
        (0..self.weights.len()).into_par_iter().map(value).collect()
    }

    /// The mean distance to the first `count` neighbours, with the radius for each that is missing.
    pub fn spacing(&self, site: usize, count: usize) -> f32 {
        let (found, sum) =
            self.near(site, count).fold((0, 0.0), |(found, sum), (_, metres)| (found + 1, sum + metres));
        (sum + (count - found) as f32 * self.rules.radius_m as f32) / count as f32 + LEAST_METRES
    }

    /// The logarithm of the spacing of deliveries. Differences well below `blur_m` count for little.
    pub fn sparsity(&self, blur_m: f32) -> Vec<f32> {
        self.each(|site| (self.spacing(site, NEIGHBOURS) + blur_m).ln() - self.crowd[site])
    }

    /// About 1 along a road and 2 in a plane, from how fast the distances grow.
    pub fn dimension(&self, site: usize) -> f32 {
        let growth = self.spacing(site, NEIGHBOURS) / self.spacing(site, NEIGHBOURS / 2);
        1.0 / growth.log2().max(1.0 / MOST_DIMENSIONS)
    }

    /// The logarithm of the ground that a site has to itself, in square metres.
    pub fn room(&self, site: usize) -> f32 {
        // Among random points in a plane, the squared spacing is 4 / 3 of the area per point.
        (0.75 * self.spacing(site, CLOSE).powi(2)).ln()
    }

    /// Each site's value averaged with those of its close neighbours in the same cluster.
    pub fn smooth(&self, values: &[f32], clusters: &[u32]) -> Vec<f32> {
        self.each(|site| {
            let around = self.near(site, CLOSE).map(|(other, _)| other).chain([site]);
            mean(around.filter(|&other| clusters[other] == clusters[site]).map(|other| values[other]))
        })
    }
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}
