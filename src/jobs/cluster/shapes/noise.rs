//! Decides which of a cluster's sparse sites are noise.
//!
//! A cluster's *tail* is its own thinning edge, and stays. A *floor* is background noise around the cluster,
//! and is unassigned. A tail thins out at least as fast as a Gaussian's, and no slower than it began to, so
//! any sparse sites beyond that number prove a floor. Their number decides how many of the sparsest sites are
//! unassigned, so one more delivery changes the result only a little.

use super::density::SiteGraph;
use super::tuning::TUNING;

/// Returns each site's cluster, or `None` if it is noise. An address that is busy enough to be a cluster by
/// itself is never noise.
pub fn unassign(graph: &SiteGraph, clusters: &[u32]) -> Vec<Option<u32>> {
    let sparsity = graph.each(|site| graph.spacing(site, TUNING.close).ln());
    let mut sites: Vec<_> = (0..clusters.len()).collect();
    sites.sort_unstable_by(|&a, &b| clusters[a].cmp(&clusters[b]).then(sparsity[a].total_cmp(&sparsity[b])));
    let mut labels = vec![None; clusters.len()];
    for members in sites.chunk_by(|&a, &b| clusters[a] == clusters[b]) {
        let limit = limit(&members.iter().map(|&site| sparsity[site]).collect::<Vec<_>>());
        for &site in members {
            let is_dense = sparsity[site] <= limit;
            let is_busy = u64::from(graph.weights[site]) >= graph.least();
            if is_dense || is_busy {
                labels[site] = Some(clusters[site]);
            }
        }
    }
    labels
}

/// Returns the sparsity above which a site is noise, given its cluster's sparsities in ascending order.
fn limit(sparsities: &[f32]) -> f32 {
    let level = sparsities[(sparsities.len() as f32 * TUNING.typical) as usize];
    let beyond =
        |step: f32| (sparsities.len() - sparsities.partition_point(|&own| own <= level + step)) as f32;
    let floor_at = |step: f32| {
        // Of a Gaussian's sites beyond any sparsity, this share lies a further `step` out.
        let gaussian = (-2.0 * step).exp();
        let thinning = (beyond(step) / beyond(0.0).max(1.0)).min(gaussian);
        let tail = beyond(step) * thinning;
        (beyond(2.0 * step) - tail - TUNING.deviations * (tail + 1.0).sqrt()) / (1.0 - thinning)
    };
    let floor =
        [1.0, 2.0, 4.0].map(|times| floor_at(times * TUNING.tail_step)).into_iter().fold(0.0, f32::max);
    if floor < 1.0 {
        return level + TUNING.far;
    }
    let sparsest_but = |sites: f32| sparsities[sparsities.len().saturating_sub(sites as usize + 1)];
    sparsest_but(TUNING.gain * floor)
        .max(sparsest_but(floor / 2.0) - TUNING.above_floor)
        .clamp(level, level + TUNING.far)
}
