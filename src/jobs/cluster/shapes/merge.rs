//! Joins pieces across their saddles, unless the valley between them is deeper than chance would make it.
//!
//! There are two passes. The *sharp* pass finds abrupt valleys, such as gaps and necks. The *broad* pass then
//! looks within each of its clusters for the shallow, wide valleys between overlapping blobs. All depths and
//! levels are in units of sparsity.

use super::basin::Basin;
use super::density::SiteGraph;
use super::pieces::{Pieces, Saddle, Terrain};
use super::tuning::TUNING;
use crate::geo::DisjointSets;

/// Runs both passes, and returns each site's cluster.
pub fn at_valleys(graph: &SiteGraph, communities: &[u32]) -> Vec<u32> {
    at_broad_valleys(graph, communities, &at_sharp_valleys(graph, communities))
}

/// Runs the sharp pass, and returns each site's cluster. Only gaps, necks and steps in density separate these
/// clusters.
fn at_sharp_valleys(graph: &SiteGraph, communities: &[u32]) -> Vec<u32> {
    let blur_m = TUNING.sharp_blur * graph.rules.radius_m as f32;
    let terrain = Terrain { graph, sparsity: &graph.sparsity(blur_m), links: TUNING.links, within: None };
    let pieces = terrain.pieces(communities);
    let gap = |a: usize, b: usize, metres: f32| {
        (TUNING.gap * metres + blur_m).ln() - graph.crowd[a].min(graph.crowd[b])
    };
    let is_shallow = |height: f32, dense: Basin, sparse: Basin| {
        // Depth is measured from the mean of the two levels, so that a step in density counts although it has
        // no valley.
        let depth = (height - (dense.level + sparse.level) / 2.0)
            * depth_factor(graph, &dense.with(sparse), TUNING.sharp_ribbon_power);
        depth < TUNING.sharp_depth
    };
    let saddles = terrain.saddles(&pieces, gap);
    let mut merger = Merger::new(terrain.basins(&pieces, TUNING.sharp_lean));
    merger.visit(&saddles, |height, dense, sparse| {
        let is_light = dense.weight.min(sparse.weight) < graph.least();
        if is_light || is_shallow(height, dense, sparse) { Some(dense.with(sparse)) } else { None }
    });
    // Somewhere along a long ribbon, chance leaves a gap that only longer links cross.
    let ribbon_saddles = Terrain { links: TUNING.ribbon_links, ..terrain }.saddles(&pieces, gap);
    merger.visit(&ribbon_saddles, |height, dense, sparse| {
        let both = dense.with(sparse);
        let is_long_ribbon = both.sites >= TUNING.long && dense.fill().max(sparse.fill()) < TUNING.thin;
        if is_long_ribbon && is_shallow(height, dense, sparse) { Some(both) } else { None }
    });
    // A fringe has no peak of its own, so it joins its cluster without changing that basin. The noise stage
    // then judges its sites against the cluster.
    merger.visit(&saddles, |height, dense, sparse| {
        let is_fringe = sparse.sites < TUNING.fringe_share * dense.sites
            && sparse.level > dense.level + TUNING.fringe_contrast;
        if is_fringe && height < sparse.level { Some(dense) } else { None }
    });
    merger.labels(pieces)
}

/// Runs the broad pass, which divides `clusters` again where blobs overlap, and returns each site's cluster.
/// The valleys between such blobs are shallow, but they survive smoothing.
fn at_broad_valleys(graph: &SiteGraph, communities: &[u32], clusters: &[u32]) -> Vec<u32> {
    let sparsity = graph.sparsity(TUNING.broad_blur * graph.rules.radius_m as f32);
    let sparsity = (0..TUNING.smoothings).fold(sparsity, |sparsity, _| graph.smooth(&sparsity, clusters));
    let terrain = Terrain { graph, sparsity: &sparsity, links: TUNING.links, within: Some(clusters) };
    let pieces = terrain.pieces(communities);
    let saddles = Terrain { links: TUNING.ribbon_links, ..terrain }.saddles(&pieces, |_, _, _| f32::MIN);
    let mut merger = Merger::new(terrain.basins(&pieces, TUNING.broad_lean));
    merger.visit(&saddles, |height, dense, sparse| {
        let both = dense.with(sparse);
        // Repeated positions make a density far noisier than single points do.
        let sites_per_delivery = both.sites / both.weight as f32;
        let depth = (height - sparse.level)
            * depth_factor(graph, &both, TUNING.broad_ribbon_power)
            * sites_per_delivery;
        let needed = TUNING.broad_depth + TUNING.chance / dense.sites.min(sparse.sites).sqrt();
        let is_light = dense.weight.min(sparse.weight) < graph.least();
        if depth < needed || is_light { Some(both) } else { None }
    });
    merger.labels(pieces)
}

/// The factor by which a valley's depth is multiplied in this shape. It is lower along lines and in ribbons,
/// and grows with the `detail` setting.
fn depth_factor(graph: &SiteGraph, shape: &Basin, ribbon_power: f32) -> f32 {
    let ribbon = (shape.fill() / TUNING.full).min(1.0).powf(ribbon_power);
    (shape.dimension / 2.0).powf(TUNING.line_power) * ribbon * graph.rules.detail.sqrt() as f32
}

/// Tracks which pieces have joined, and the basin of each joined set.
struct Merger {
    sets: DisjointSets,
    /// The basins by piece. Only the entry of the piece that represents a set is up to date.
    basins: Vec<Basin>,
}

impl Merger {
    fn new(basins: Vec<Basin>) -> Self {
        Self { sets: DisjointSets::new(basins.len()), basins }
    }

    /// Goes through the saddles in order, and lets `union` decide on each. It gets the saddle's height and
    /// the two sides, the denser first. It returns their combined basin to join them, or `None` to keep them
    /// apart.
    fn visit(&mut self, saddles: &[Saddle], union: impl Fn(f32, Basin, Basin) -> Option<Basin>) {
        for saddle in saddles {
            let [a, b] = saddle.pieces.map(|piece| self.sets.find(piece as usize));
            if a == b {
                continue;
            }
            let (dense, sparse) = if self.basins[a].level <= self.basins[b].level { (a, b) } else { (b, a) };
            if let Some(both) = union(saddle.height, self.basins[dense], self.basins[sparse]) {
                self.basins[self.sets.join(a, b)] = both;
            }
        }
    }

    /// Returns each site's cluster.
    fn labels(self, pieces: Pieces) -> Vec<u32> {
        let names = self.sets.into_names();
        pieces.of_site.into_iter().map(|piece| names[piece as usize]).collect()
    }
}
