//! From communities to clusters: cut where the density dips, join the rest, and leave out the noise.
//!
//! Modularity prefers communities of like size, whatever the shapes are. docs/clustering.md has the method.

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

use self::density::Graph;
pub use self::inertia::Inertia;
pub use self::rules::{NEIGHBOURS, Rules};
use crate::geo::{Neighbours, Sets, Space};

/// Each site's cluster, or `None` if it is unassigned. Communities and clusters are named by site numbers.
///
/// `neighbours` holds at least [`NEIGHBOURS`] of each site, as far as there are any within the radius.
pub fn clusters(
    space: &Space,
    neighbours: &Neighbours,
    weights: &[u32],
    communities: &[u32],
    inertia: &Inertia,
    rules: Rules,
) -> Vec<Option<u32>> {
    let graph = Graph::new(space, neighbours, weights, inertia, rules);
    let sharp = merge::at_sharp_valleys(&graph, communities);
    let broad = merge::at_broad_valleys(&graph, communities, &sharp);
    let mut labels = noise::unassign(&graph, &broad);
    if let Some(limit) = rules.max_extent_m {
        extent::cut(space, &mut labels, inertia, limit);
    }
    connected(&graph, &labels)
}

/// For `merge = false`: the communities as they are, except that those beyond `max_extent_m` are cut.
pub fn unmerged(space: &Space, communities: &[u32], inertia: &Inertia, rules: Rules) -> Vec<Option<u32>> {
    let mut labels = Vec::from_iter(communities.iter().copied().map(Some));
    if let Some(limit) = rules.max_extent_m {
        extent::cut(space, &mut labels, inertia, limit);
    }
    labels
}

/// For `merge = false`: the community that each site starts in, so that the algorithm goes on from the stored ones.
///
/// No algorithm parts a community that it starts with, so one that its pairs no longer hold together starts in parts.
pub fn starting_communities(partners: &[Vec<u32>], inertia: &Inertia) -> Vec<u32> {
    let mut communities = Sets::new(partners.len());
    for (site, others) in partners.iter().enumerate().filter(|(site, _)| inertia.prior(*site).is_some()) {
        for &other in others.iter().filter(|&&other| inertia.prior(other as usize) == inertia.prior(site)) {
            communities.join(site, other as usize);
        }
    }
    communities.into_numbers()
}

/// Losing its noise, or a cut, can leave a cluster in parts. Each part must be heavy enough by itself.
fn connected(graph: &Graph, labels: &[Option<u32>]) -> Vec<Option<u32>> {
    let mut parts = Sets::new(labels.len());
    for (site, label) in labels.iter().enumerate().filter(|(_, label)| label.is_some()) {
        for (other, _) in graph.near(site, NEIGHBOURS).filter(|&(other, _)| labels[other] == *label) {
            parts.join(site, other);
        }
    }
    let parts = parts.into_names();
    let (mut totals, mut held) = (vec![0; labels.len()], vec![0; labels.len()]);
    for (site, (&part, &weight)) in parts.iter().zip(graph.weights).enumerate() {
        totals[part as usize] += u64::from(weight);
        held[part as usize] += u64::from(graph.inertia.held(site).is_some()) * u64::from(weight);
    }
    let is_heavy = |&part: &u32| {
        let (total, held) = (totals[part as usize], held[part as usize]);
        total >= if 2 * held >= total { graph.least() } else { graph.inertia.least_newborn(graph.least()) }
    };
    labels.iter().zip(parts).map(|(label, part)| label.and(Some(part)).filter(is_heavy)).collect()
}
