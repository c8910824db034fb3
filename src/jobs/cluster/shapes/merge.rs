//! Joins pieces across their saddles, unless the valley between them is deeper than chance would make it.
//!
//! There are two passes. The *sharp* pass finds abrupt valleys, such as gaps and necks. The *broad* pass then
//! looks within each of its clusters for the shallow, wide valleys between overlapping blobs. All depths and
//! levels are in units of sparsity.

use super::basin::Basin;
use super::density::SiteGraph;
use super::pieces::{LINKS, Pieces, Saddle, Terrain};
use crate::geo::DisjointSets;

/// A link counts as a gap when its length times this factor exceeds the spacing at its ends.
const GAP: f32 = 1.25;
/// The exponent by which a valley's depth is discounted as the dimension falls below 2. Chance leaves deeper
/// valleys along a line than in a plane, where there is a way around them.
const LINE_POWER: f32 = 2.4;
/// The [`Basin::fill`] from which a shape no longer counts as a ribbon.
const FULL: f32 = 0.6;
/// The number of sites from which a ribbon is long enough for chance to leave a gap in it.
const LONG: f32 = 400.0;
/// The fill below which both sides must lie to be joined across a gap in a long ribbon.
const THIN: f32 = 0.2;
/// How many neighbours each site is linked to, so that pieces touch across such a gap. The broad pass finds
/// its saddles with as many.
const RIBBON_LINKS: usize = 14;

/// The sharp pass blurs away differences in spacing below this share of the radius.
const SHARP_BLUR: f32 = 0.13;
/// The depth at which a sharp valley separates its sides, measured from their mean level up to the saddle.
const SHARP_DEPTH: f32 = 0.165;
/// How strongly a side's level favours its peak in the sharp pass; see [`Basin::of_site`].
const SHARP_LEAN: f32 = 2.0;
/// The exponent by which a sharp valley's depth is discounted as its shape thins to a ribbon.
const SHARP_RIBBON_POWER: f32 = 0.4;

/// The broad pass blurs away differences in spacing below this share of the radius.
const BROAD_BLUR: f32 = 0.04;
/// The depth at which a broad valley separates its sides, measured from the sparser side's level.
const BROAD_DEPTH: f32 = 0.09;
/// How strongly a side's level favours its peak in the broad pass.
const BROAD_LEAN: f32 = 6.0;
/// The exponent by which a broad valley's depth is discounted as its shape thins to a ribbon.
const BROAD_RIBBON_POWER: f32 = 1.4;
/// How often the broad pass averages each site's sparsity with its neighbours'.
const SMOOTHINGS: usize = 2;
/// The allowance for sampling noise. If the smaller side has n sites, a broad valley must be deeper by this
/// number divided by the square root of n.
const CHANCE: f32 = 0.7;

/// A *fringe* is a tail or a patch of noise beside a cluster. It has less than this share of the cluster's
/// number of sites.
const FRINGE_SHARE: f32 = 0.4;
/// A fringe's level is sparser than its cluster's by more than this.
const FRINGE_CONTRAST: f32 = 0.3;

/// Runs both passes, and returns each site's cluster.
pub fn at_valleys(graph: &SiteGraph, communities: &[u32]) -> Vec<u32> {
    at_broad_valleys(graph, communities, &at_sharp_valleys(graph, communities))
}

/// Runs the sharp pass, and returns each site's cluster. Only gaps, necks and steps in density separate these
/// clusters.
fn at_sharp_valleys(graph: &SiteGraph, communities: &[u32]) -> Vec<u32> {
    let blur_m = SHARP_BLUR * graph.rules.radius_m as f32;
    let terrain = Terrain { graph, sparsity: &graph.sparsity(blur_m), links: LINKS, within: None };
    let pieces = terrain.pieces(communities);
    let gap =
        |a: usize, b: usize, metres: f32| (GAP * metres + blur_m).ln() - graph.crowd[a].min(graph.crowd[b]);
    let is_shallow = |height: f32, dense: Basin, sparse: Basin| {
        // Depth is measured from the mean of the two levels, so that a step in density counts although it has
        // no valley.
        let depth = (height - (dense.level + sparse.level) / 2.0)
            * depth_factor(graph, &dense.with(sparse), SHARP_RIBBON_POWER);
        depth < SHARP_DEPTH + graph.inertia.sharp_depth_margin(dense.prior, sparse.prior)
    };
    let saddles = terrain.saddles(&pieces, gap);
    let mut merger = Merger::new(terrain.basins(&pieces, SHARP_LEAN));
    merger.visit(&saddles, |height, dense, sparse| {
        let is_light = dense.weight.min(sparse.weight) < graph.least();
        if is_light || is_shallow(height, dense, sparse) { Some(dense.with(sparse)) } else { None }
    });
    // Somewhere along a long ribbon, chance leaves a gap that only longer links cross.
    let ribbon_saddles = Terrain { links: RIBBON_LINKS, ..terrain }.saddles(&pieces, gap);
    merger.visit(&ribbon_saddles, |height, dense, sparse| {
        let both = dense.with(sparse);
        let is_long_ribbon = both.sites >= LONG && dense.fill().max(sparse.fill()) < THIN;
        if is_long_ribbon && is_shallow(height, dense, sparse) { Some(both) } else { None }
    });
    // A fringe has no peak of its own, so it joins its cluster without changing that basin. The noise stage
    // then judges its sites against the cluster.
    merger.visit(&saddles, |height, dense, sparse| {
        let margin = graph.inertia.depth_margin(dense.prior, sparse.prior);
        let is_fringe = sparse.sites < FRINGE_SHARE * dense.sites
            && sparse.level + margin > dense.level + FRINGE_CONTRAST;
        if is_fringe && height < sparse.level + margin { Some(dense) } else { None }
    });
    merger.labels(pieces)
}

/// Runs the broad pass, which divides `clusters` again where blobs overlap, and returns each site's cluster.
/// The valleys between such blobs are shallow, but they survive smoothing.
fn at_broad_valleys(graph: &SiteGraph, communities: &[u32], clusters: &[u32]) -> Vec<u32> {
    let sparsity = graph.sparsity(BROAD_BLUR * graph.rules.radius_m as f32);
    let sparsity = (0..SMOOTHINGS).fold(sparsity, |sparsity, _| graph.smooth(&sparsity, clusters));
    let terrain = Terrain { graph, sparsity: &sparsity, links: LINKS, within: Some(clusters) };
    let pieces = terrain.pieces(communities);
    let saddles = Terrain { links: RIBBON_LINKS, ..terrain }.saddles(&pieces, |_, _, _| f32::MIN);
    let mut merger = Merger::new(terrain.basins(&pieces, BROAD_LEAN));
    merger.visit(&saddles, |height, dense, sparse| {
        let both = dense.with(sparse);
        // Repeated positions make a density far noisier than single points do.
        let sites_per_delivery = both.sites / both.weight as f32;
        let depth =
            (height - sparse.level) * depth_factor(graph, &both, BROAD_RIBBON_POWER) * sites_per_delivery;
        let needed = BROAD_DEPTH
            + CHANCE / dense.sites.min(sparse.sites).sqrt()
            + graph.inertia.depth_margin(dense.prior, sparse.prior);
        let is_light = dense.weight.min(sparse.weight) < graph.least();
        if depth < needed || is_light { Some(both) } else { None }
    });
    merger.labels(pieces)
}

/// The factor by which a valley's depth is multiplied in this shape. It is lower along lines and in ribbons,
/// and grows with the `detail` setting.
fn depth_factor(graph: &SiteGraph, shape: &Basin, ribbon_power: f32) -> f32 {
    let ribbon = (shape.fill() / FULL).min(1.0).powf(ribbon_power);
    (shape.dimension / 2.0).powf(LINE_POWER) * ribbon * graph.rules.detail.sqrt() as f32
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
