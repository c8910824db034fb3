//! The last run's decisions stand until the evidence against them is clear, as in a thermostat.
//!
//! Hundreds of valleys lie near the depth that parts two clusters, and a night's few new deliveries would decide
//! each of them anew. So that depth is raised within a stored cluster, and lowered between two.

use std::collections::HashMap;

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

/// Where one site belongs: in this run, in the last one, and in a run without inertia.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Vote {
    cluster: u32,
    prior: Option<u32>,
    fresh: u32,
}

/// Returns the most frequent of some sorted votes, of which there is at least one.
fn commonest(votes: &[Vote]) -> Vote {
    votes.chunk_by(|one, other| one == other).max_by_key(|equal| equal.len()).unwrap_or(votes)[0]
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

    /// Whether the last run has a say about any site.
    pub fn has_priors(&self) -> bool {
        self.priors.iter().any(Option::is_some)
    }

    /// Parts the stored clusters within one of `clusters` again, if a run without inertia has them apart too.
    ///
    /// Priors change the order in which pieces join, and that alone can make a valley look shallower. So stored
    /// clusters merge only where `afresh`, the clusters of such a run, confirms it.
    pub fn undo_unconfirmed_mergers(&self, clusters: &[u32], afresh: &[u32]) -> Vec<u32> {
        let mut names = HashMap::new();
        let mut name_of_group = HashMap::new();
        for of_cluster in self.votes(clusters, afresh).chunk_by(|one, other| one.cluster == other.cluster) {
            let main = commonest(of_cluster);
            for of_prior in of_cluster.chunk_by(|one, other| one.prior == other.prior) {
                let Vote { cluster, prior, fresh } = commonest(of_prior);
                // Sites without a prior have no stored cluster to return to, so they stay with most of the others.
                let fresh = if prior.is_some() { fresh } else { main.fresh };
                let next = names.len() as u32;
                name_of_group.insert((cluster, prior), *names.entry((cluster, fresh)).or_insert(next));
            }
        }
        clusters.iter().zip(&self.priors).map(|(&cluster, &prior)| name_of_group[&(cluster, prior)]).collect()
    }

    /// Joins those of `clusters` that come from one stored cluster, if a run without inertia has them together too.
    ///
    /// The order in which pieces join can also make a valley look deeper. So a stored cluster splits only where
    /// `afresh` confirms it.
    pub fn undo_unconfirmed_splits(&self, clusters: &[u32], afresh: &[u32]) -> Vec<u32> {
        // Each cluster's origin is the prior and the fresh cluster that most of its sites have.
        let mut first_of_origin = HashMap::new();
        let mut joined_to = HashMap::new();
        for of_cluster in self.votes(clusters, afresh).chunk_by(|one, other| one.cluster == other.cluster) {
            if let Vote { cluster, prior: Some(prior), fresh } = commonest(of_cluster) {
                joined_to.insert(cluster, *first_of_origin.entry((prior, fresh)).or_insert(cluster));
            }
        }
        clusters.iter().map(|cluster| *joined_to.get(cluster).unwrap_or(cluster)).collect()
    }

    /// Returns the votes of all sites, sorted.
    fn votes(&self, clusters: &[u32], afresh: &[u32]) -> Vec<Vote> {
        let vote =
            |site: usize| Vote { cluster: clusters[site], prior: self.priors[site], fresh: afresh[site] };
        let mut votes: Vec<_> = (0..clusters.len()).map(vote).collect();
        votes.par_sort_unstable();
        votes
    }

    /// Returns each site's entry in `clusters`, or `None` if it is noise. `verdicts` are those of the noise step on
    /// these clusters, and on those of a run without inertia.
    ///
    /// What counts as noise depends on which outskirts a cluster has, and priors alone can change that. So where
    /// the two verdicts differ, a site stays as it was.
    pub fn settle_noise(&self, clusters: &[u32], verdicts: &[Vec<Option<u32>>; 2]) -> Vec<Option<u32>> {
        let is_assigned = |site: usize| match verdicts.each_ref().map(|verdict| verdict[site].is_some()) {
            [one, other] if one == other => one,
            _ => self.held[site].is_some(),
        };
        (0..clusters.len()).map(|site| is_assigned(site).then_some(clusters[site])).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_cluster_splits_only_where_a_fresh_run_splits_it_too() {
        let priors = [7, 7, 7, 7, 8, 8].map(Some).to_vec();
        let inertia = Inertia { held: priors.clone(), priors, strength: 1.0 };
        let clusters = [0, 0, 2, 2, 4, 5];
        let afresh = [0, 0, 0, 0, 0, 5];
        assert_eq!(inertia.undo_unconfirmed_splits(&clusters, &afresh), [0, 0, 0, 0, 4, 5]);
    }

    #[test]
    fn stored_clusters_merge_only_where_a_fresh_run_merges_them_too() {
        let priors = vec![Some(7), Some(7), Some(8), Some(9), None];
        let inertia = Inertia { held: priors.clone(), priors, strength: 1.0 };
        assert_eq!(inertia.undo_unconfirmed_mergers(&[3; 5], &[1, 1, 1, 2, 2]), [0, 0, 0, 1, 0]);
    }

    #[test]
    fn a_site_becomes_noise_or_ceases_to_be_only_if_both_verdicts_say_so() {
        let held = vec![Some(7), Some(7), Some(7), None, None, None];
        let inertia = Inertia { priors: held.clone(), held, strength: 1.0 };
        let verdicts = [[Some(1), None, None].repeat(2), [None, Some(2), None, None, Some(2), None].to_vec()];
        assert_eq!(inertia.settle_noise(&[1; 6], &verdicts), [Some(1), Some(1), None, None, None, None]);
        assert_eq!(inertia.settle_noise(&[1; 6], &[vec![Some(1); 6], vec![Some(2); 6]]), [Some(1); 6]);
    }
}
