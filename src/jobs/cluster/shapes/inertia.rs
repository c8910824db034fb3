//! The last run's decisions stand until the evidence against them is clear, as in a thermostat.
//!
//! Hundreds of valleys lie near the depth that parts two clusters, and a night's few new deliveries would decide
//! each of them anew. So that depth is raised within a stored cluster, and lowered between two.

use rayon::prelude::*;

use crate::geo::Neighbours;

/// A broad valley within a stored cluster must be this much deeper, in sparsity, before it splits the
/// cluster.
const TO_PART: f32 = 0.2;
/// A sharp valley within a stored cluster must be this much deeper. The margin is larger because such a depth
/// depends on single links, and on the order in which pieces join.
const TO_PART_SHARPLY: f32 = 0.35;
/// A valley between two stored clusters must be this much shallower before they join.
const TO_JOIN: f32 = 0.135;
/// A site that had a cluster must be this much sparser before it counts as noise.
const TO_DROP: f32 = 0.3;
/// A new cluster needs more deliveries than `min_cluster_size`, by this share of it.
const TO_BE_BORN: f64 = 1.0;
/// Stored clusters join only if together they stay below `max_extent_m` by this much, as a logarithm.
const SPARE_EXTENT: f64 = 0.2;

/// What the last run decided about each site, and the margins by which this run favours those decisions.
///
/// A site's *prior* is the stored cluster of its deliveries, or else that of the nearest site which has one.
pub struct Inertia {
    /// The stored cluster of each site's own deliveries.
    held: Vec<Option<u32>>,
    priors: Vec<Option<u32>>,
    /// The `inertia` setting, which scales every margin here. It is 0 for a run that decides afresh.
    strength: f32,
}

impl Inertia {
    /// `held` gives each site's stored cluster, in any numbering. `strength` is the `inertia` setting.
    pub fn new(mut held: Vec<Option<u32>>, neighbours: &Neighbours, strength: f64) -> Self {
        if strength == 0.0 {
            held.fill(None);
        }
        let nearest = |site: usize| neighbours.of(site).iter().find_map(|other| held[other.site as usize]);
        let priors =
            (0..held.len()).into_par_iter().map(|site| held[site].or_else(|| nearest(site))).collect();
        Self { held, priors, strength: strength as f32 }
    }

    /// The site's prior, or `None` if neither it nor any of its neighbours has a stored cluster.
    pub fn prior(&self, site: usize) -> Option<u32> {
        self.priors[site]
    }

    /// The stored cluster of the site's own deliveries.
    pub fn held(&self, site: usize) -> Option<u32> {
        self.held[site]
    }

    /// What to add to the depth at which a broad valley parts two sides with these priors.
    pub fn depth_margin(&self, one: Option<u32>, other: Option<u32>) -> f32 {
        self.margin(one, other, TO_PART)
    }

    /// What to add to the depth at which a sharp valley parts two sides with these priors.
    pub fn sharp_depth_margin(&self, one: Option<u32>, other: Option<u32>) -> f32 {
        self.margin(one, other, TO_PART_SHARPLY)
    }

    fn margin(&self, one: Option<u32>, other: Option<u32>, to_part: f32) -> f32 {
        match (one, other) {
            (Some(one), Some(other)) if one == other => to_part * self.strength,
            (Some(_), Some(_)) => -TO_JOIN * self.strength,
            _ => 0.0,
        }
    }

    /// What to add to the sparsity at which a site becomes noise.
    pub fn noise_margin(&self, site: usize) -> f32 {
        if self.held[site].is_some() { TO_DROP * self.strength } else { 0.0 }
    }

    /// The fewest deliveries that a new cluster may have, given that a stored one needs `least` to continue.
    pub fn least_newborn(&self, least: u64) -> u64 {
        (least as f64 * (1.0 + TO_BE_BORN * f64::from(self.strength.min(1.0)))) as u64
    }

    /// The extent within which stored clusters may join, if no cluster may exceed `limit`.
    pub fn extent_to_join(&self, limit: f64) -> f64 {
        limit * (-SPARE_EXTENT * f64::from(self.strength)).exp()
    }
}
