//! Turns the communities that GDS found into clusters: it cuts where the density dips, joins the rest, and
//! leaves out the noise. This is needed because modularity prefers communities of like size, whatever the
//! shapes are.
//!
//! The unit of work is the *site*: all deliveries at one position, weighted by their number. `density`
//! measures how sparse each site's surroundings are. `pieces` cuts the communities around their peaks of
//! density, and `merge` joins those pieces again, judging each set of them by its `basin` statistics. `noise`
//! then unassigns the sparsest sites, and `extent` cuts clusters that are too long. `inertia` biases each of
//! these decisions towards the last run's, and `rules` holds the settings.
//!
//! Nothing here touches the database. docs/clustering.md describes the method.

mod basin;
mod density;
mod extent;
mod inertia;
mod merge;
mod noise;
mod pieces;
mod rules;
#[cfg(test)]
mod tests;

use self::density::SiteGraph;
pub use self::inertia::Inertia;
pub use self::rules::{NEIGHBOURS, ShapeSettings};
use crate::geo::{DisjointSets, Neighbours, Space};

/// Returns each site's cluster, or `None` if it is unassigned. A community or cluster is identified by a
/// site's number.
///
/// `neighbours` must hold at least [`NEIGHBOURS`] neighbours of each site, or all within the radius if there
/// are fewer.
pub fn clusters(
    space: &Space,
    neighbours: &Neighbours,
    weights: &[u32],
    communities: &[u32],
    inertia: &Inertia,
    rules: ShapeSettings,
) -> Vec<Option<u32>> {
    let graph = SiteGraph::new(space, neighbours, weights, inertia, rules);
    let merged = merge::at_valleys(&graph, communities);
    let mut labels = if inertia.has_priors() {
        let none = Inertia::new(vec![None; weights.len()], neighbours, 0.0);
        let afresh =
            merge::at_valleys(&SiteGraph::new(space, neighbours, weights, &none, rules), communities);
        let merged = inertia.undo_unconfirmed_mergers(&merged, &afresh);
        let merged = inertia.undo_unconfirmed_splits(&merged, &afresh);
        let verdicts = [noise::unassign(&graph, &merged), noise::unassign(&graph, &afresh)];
        inertia.settle_noise(&merged, &verdicts)
    } else {
        noise::unassign(&graph, &merged)
    };
    if let Some(limit) = rules.max_extent_m {
        extent::cut(space, &mut labels, inertia, limit);
    }
    connected(&graph, &labels)
}

/// Returns the clusters for `merge = false`: the communities as they are, except that those longer than
/// `max_extent_m` are cut.
pub fn unmerged(
    space: &Space,
    communities: &[u32],
    inertia: &Inertia,
    rules: ShapeSettings,
) -> Vec<Option<u32>> {
    let mut labels: Vec<_> = communities.iter().copied().map(Some).collect();
    if let Some(limit) = rules.max_extent_m {
        extent::cut(space, &mut labels, inertia, limit);
    }
    labels
}

/// Returns the community that each site starts in under `merge = false`, so that the algorithm continues from
/// the stored clusters. `partners` lists each site's mutual pairs.
///
/// No algorithm splits a community that it starts with. So a stored cluster whose mutual pairs no longer
/// connect it starts as several communities.
pub fn starting_communities(partners: &[Vec<u32>], inertia: &Inertia) -> Vec<u32> {
    let mut communities = DisjointSets::new(partners.len());
    for (site, others) in partners.iter().enumerate().filter(|(site, _)| inertia.prior(*site).is_some()) {
        for &other in others.iter().filter(|&&other| inertia.prior(other as usize) == inertia.prior(site)) {
            communities.join(site, other as usize);
        }
    }
    communities.into_numbers()
}

/// Splits each cluster into its connected parts, and unassigns the parts that have too few deliveries.
/// Removing noise or cutting for the extent can leave a cluster disconnected.
fn connected(graph: &SiteGraph, labels: &[Option<u32>]) -> Vec<Option<u32>> {
    let mut parts = DisjointSets::new(labels.len());
    for (site, label) in labels.iter().enumerate().filter(|(_, label)| label.is_some()) {
        for (other, _) in graph.near(site, NEIGHBOURS).filter(|&(other, _)| labels[other] == *label) {
            parts.join(site, other);
        }
    }
    let parts = parts.into_names();
    // For each part: its deliveries, and how many of them are at sites that have a stored cluster.
    let mut totals = vec![0; labels.len()];
    let mut held = vec![0; labels.len()];
    for (site, (&part, &weight)) in parts.iter().zip(graph.weights).enumerate() {
        totals[part as usize] += u64::from(weight);
        if graph.inertia.held(site).is_some() {
            held[part as usize] += u64::from(weight);
        }
    }
    let is_heavy = |&part: &u32| {
        let (total, held) = (totals[part as usize], held[part as usize]);
        let is_new = 2 * held < total;
        let least = if is_new { graph.inertia.least_newborn(graph.least()) } else { graph.least() };
        total >= least
    };
    labels.iter().zip(parts).map(|(label, part)| label.and(Some(part)).filter(is_heavy)).collect()
}
