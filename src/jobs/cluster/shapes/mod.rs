//! Turns the communities that GDS found into clusters: it cuts where the density dips, joins the rest, and
//! leaves out the noise. This is needed because modularity prefers communities of like size, whatever the
//! shapes are.
//!
//! The unit of work is the *site*: all deliveries at one position, weighted by their number. `density`
//! measures how sparse each site's surroundings are. `pieces` cuts the communities around their peaks of
//! density, and `merge` joins those pieces again, judging each set of them by its `basin` statistics. `noise`
//! then unassigns the sparsest sites, and `extent` cuts clusters that are too long. `rules` holds the settings, and
//! `tuning` the numbers to which the method is tuned.
//!
//! Nothing here touches the database. docs/clustering.md describes the method.

mod basin;
mod density;
mod extent;
mod merge;
mod noise;
mod pieces;
mod rules;
#[cfg(test)]
mod tests;
mod tuning;

use self::density::SiteGraph;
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
    rules: ShapeSettings,
) -> Vec<Option<u32>> {
    let graph = SiteGraph::new(space, neighbours, weights, rules);
    let labels = noise::unassign(&graph, &merge::at_valleys(&graph, communities));
    connected(neighbours, weights, &within_extent(space, labels, rules), graph.least())
}

/// Cuts the clusters that are longer than `max_extent_m`.
pub fn within_extent(space: &Space, mut labels: Vec<Option<u32>>, rules: ShapeSettings) -> Vec<Option<u32>> {
    if let Some(limit) = rules.max_extent_m {
        extent::cut(space, &mut labels, limit);
    }
    labels
}

/// Splits each cluster into its connected parts, and unassigns the parts that have too few deliveries.
/// Removing noise or cutting for the extent can leave a cluster disconnected.
fn connected(
    neighbours: &Neighbours,
    weights: &[u32],
    labels: &[Option<u32>],
    least: u64,
) -> Vec<Option<u32>> {
    let mut parts = DisjointSets::new(labels.len());
    for (site, label) in labels.iter().enumerate().filter(|(_, label)| label.is_some()) {
        let others = neighbours.of(site).iter().take(NEIGHBOURS).map(|other| other.site as usize);
        for other in others.filter(|&other| labels[other] == *label) {
            parts.join(site, other);
        }
    }
    let parts = parts.into_names();
    let mut totals = vec![0; labels.len()];
    for (&part, &weight) in parts.iter().zip(weights) {
        totals[part as usize] += u64::from(weight);
    }
    let is_heavy = |&part: &u32| totals[part as usize] >= least;
    labels.iter().zip(parts).map(|(label, part)| label.and(Some(part)).filter(is_heavy)).collect()
}
