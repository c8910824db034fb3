//! Tells a cluster's tail, which stays, from a floor of noise around it, which does not.

use super::density::Graph;

const NEAR: usize = 12;
const TYPICAL: f32 = 0.6;
const SPARSE: f32 = 0.9;
const BAND: f32 = 0.35;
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
