//! Tells a cluster's tail, which stays, from a floor of noise around it, which does not.
//!
//! A tail thins out quickly, so few of its sites are much sparser than the rest. On a floor they all are.

use super::density::Graph;

/// The neighbours whose distances give a site's sparsity here.
const NEAR: usize = 12;
/// This quantile of a cluster's sparsities is its level. The other constants are sparsities above that.
const TYPICAL: f32 = 0.6;
/// There is a floor if most sites beyond `SPARSE - BAND` are beyond `SPARSE` too.
const SPARSE: f32 = 0.9;
const BAND: f32 = 0.35;
/// Where a cluster ends with a floor around it, and without one.
const ABOVE_FLOOR: f32 = 0.44;
const FAR: f32 = 2.0;

pub fn unassign(graph: &Graph, clusters: &[u32]) -> Vec<Option<u32>> {
    let sparsity = graph.each(|site| graph.spacing(site, NEAR).ln());
    let mut sites = Vec::from_iter(0..clusters.len());
    sites.sort_unstable_by(|&a, &b| clusters[a].cmp(&clusters[b]).then(sparsity[a].total_cmp(&sparsity[b])));
    let mut labels = vec![None; clusters.len()];
    for members in sites.chunk_by(|&a, &b| clusters[a] == clusters[b]) {
        let level = sparsity[members[(members.len() as f32 * TYPICAL) as usize]];
        let beyond =
            |step: f32| members.len() - members.partition_point(|&site| sparsity[site] <= level + step);
        let floor = 2 * beyond(SPARSE) > beyond(SPARSE - BAND);
        let limit = level + if floor { ABOVE_FLOOR } else { FAR };
        for &site in members {
            let kept = sparsity[site] <= limit || u64::from(graph.weights[site]) >= graph.least();
            labels[site] = kept.then_some(clusters[site]);
        }
    }
    labels
}
