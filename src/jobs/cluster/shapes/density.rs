//! Measures the density around each site from the distances to its nearest neighbours.
//!
//! A site's *spacing* is its mean distance to those neighbours. Its *sparsity* is the logarithm of the
//! spacing, corrected for sites that have several deliveries. Low sparsity means high density.

use rayon::prelude::*;

use super::rules::{NEIGHBOURS, ShapeSettings};
use super::tuning::TUNING;
use crate::geo::{Neighbours, Space};

/// This many metres are added to every spacing, to keep logarithms and ratios finite where sites almost
/// coincide.
const LEAST_METRES: f32 = 0.001;

/// The sites, linked to their nearest neighbours, with the settings that every stage needs. It lives in the
/// runner's memory and is not a GDS graph.
pub struct SiteGraph<'a> {
    pub space: &'a Space,
    /// How many deliveries each site has.
    pub weights: &'a [u32],
    pub rules: ShapeSettings,
    /// The correction from the spacing of sites to that of deliveries: half the logarithm of the mean weight
    /// around each site. Four deliveries at every site count like half the spacing.
    pub crowd: Vec<f32>,
    neighbours: &'a Neighbours,
}

impl<'a> SiteGraph<'a> {
    pub fn new(
        space: &'a Space,
        neighbours: &'a Neighbours,
        weights: &'a [u32],
        rules: ShapeSettings,
    ) -> Self {
        let mut graph = Self { space, weights, rules, crowd: Vec::new(), neighbours };
        graph.crowd = graph.each(|site| {
            let around = graph.near(site, NEIGHBOURS).map(|(other, _)| other).chain([site]);
            let mut weights: Vec<_> = around.map(|site| weights[site]).collect();
            let rank = TUNING.busiest.min(weights.len() - 1);
            let most = *weights.select_nth_unstable_by(rank, |a, b| b.cmp(a)).1;
            mean(weights.into_iter().map(|weight| weight.min(most) as f32)).ln() / 2.0
        });
        graph
    }

    /// The fewest deliveries that a cluster may have. One delivery alone is never a cluster.
    pub fn least(&self) -> u64 {
        self.rules.min_cluster_size.max(2)
    }

    /// The `most` nearest neighbours of a site, each with its distance in metres.
    pub fn near(&self, site: usize, most: usize) -> impl Iterator<Item = (usize, f32)> {
        let neighbours = self.neighbours.of(site).iter().take(most.min(NEIGHBOURS));
        neighbours.map(|neighbour| (neighbour.site as usize, neighbour.metres))
    }

    /// Computes `value` for every site, in parallel.
    pub fn each(&self, value: impl Fn(usize) -> f32 + Send + Sync) -> Vec<f32> {
        (0..self.weights.len()).into_par_iter().map(value).collect()
    }

    /// The mean distance to the `count` nearest neighbours. A missing neighbour counts as lying at the
    /// radius.
    pub fn spacing(&self, site: usize, count: usize) -> f32 {
        let mut found = 0;
        let mut sum = 0.0;
        for (_, metres) in self.near(site, count) {
            found += 1;
            sum += metres;
        }
        (sum + (count - found) as f32 * self.rules.radius_m as f32) / count as f32 + LEAST_METRES
    }

    /// Each site's sparsity, which is the logarithm of the spacing of deliveries around it. `blur_m` is added
    /// to the spacing, so differences well below it count for little.
    pub fn sparsity(&self, blur_m: f32) -> Vec<f32> {
        self.each(|site| (self.spacing(site, NEIGHBOURS) + blur_m).ln() - self.crowd[site])
    }

    /// Estimates the dimension of the shape around a site, from how fast the distances to its neighbours
    /// grow. It is about 1 along a road and 2 in a plane.
    pub fn dimension(&self, site: usize) -> f32 {
        let growth = self.spacing(site, NEIGHBOURS) / self.spacing(site, NEIGHBOURS / 2);
        1.0 / growth.log2().max(1.0 / TUNING.most_dimensions)
    }

    /// The logarithm of the area, in square metres, that a site has to itself.
    pub fn room(&self, site: usize) -> f32 {
        // Among random points in a plane, the squared spacing is 4 / 3 of the area per point.
        (0.75 * self.spacing(site, TUNING.close).powi(2)).ln()
    }

    /// Averages each site's value with the values of its close neighbours in the same cluster.
    pub fn smooth(&self, values: &[f32], clusters: &[u32]) -> Vec<f32> {
        self.each(|site| {
            let around = self.near(site, TUNING.close).map(|(other, _)| other).chain([site]);
            mean(around.filter(|&other| clusters[other] == clusters[site]).map(|other| values[other]))
        })
    }
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    let (count, sum) = values.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}
