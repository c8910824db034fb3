//! Pieces join across their saddles, unless the valley between them is deeper than chance would make it.

use super::basin::Basin;
use super::density::Graph;
use super::pieces::{LINKS, Pieces, Saddle, Terrain};
use crate::geo::Sets;

/// A link is a gap when this many times its length is more than the spacing at its ends.
const GAP: f32 = 1.25;
/// Chance leaves deeper valleys along a line than in a plane, where there is a way around them.
const LINE_POWER: f32 = 2.4;
/// From this fill on, a shape is no ribbon.
const FULL: f32 = 0.6;
/// A ribbon of so many sites is long enough for chance to leave a gap in it.
const LONG: f32 = 400.0;
/// The fill below which each side of such a gap must lie.
const THIN: f32 = 0.2;
/// The neighbours through which pieces touch across it.
const RIBBON_LINKS: usize = 14;

/// The sharp pass blurs away differences in spacing below this share of the radius.
const SHARP_BLUR: f32 = 0.13;
/// The difference in sparsity, from its two sides up to the saddle, at which a sharp valley parts them.
const SHARP_DEPTH: f32 = 0.165;
/// How far a side's level leans towards its peak; see [`Basin::of_site`].
const SHARP_LEAN: f32 = 2.0;
/// How fast a valley loses weight as its shape thins to a ribbon.
const SHARP_RIBBON_POWER: f32 = 0.4;

/// These four measure the same in the broad pass, where depth counts from the sparser side.
const BROAD_BLUR: f32 = 0.04;
const BROAD_DEPTH: f32 = 0.09;
const BROAD_LEAN: f32 = 6.0;
const BROAD_RIBBON_POWER: f32 = 1.4;
/// How often the broad pass averages each site's sparsity with its neighbours'.
const SMOOTHINGS: usize = 2;
/// A basin of n sites needs this much more depth, over the root of n.
const CHANCE: f32 = 0.7;

/// A fringe has at most this share of the sites of the cluster that it leans on.
const FRINGE_SHARE: f32 = 0.4;
/// And it is at least this much sparser.
const FRINGE_CONTRAST: f32 = 0.3;

/// Clusters that gaps, necks and steps in density part, as each site's cluster.
pub fn at_sharp_valleys(graph: &Graph, communities: &[u32]) -> Vec<u32> {
    let blur_m = SHARP_BLUR * graph.rules.radius_m as f32;
    let terrain = Terrain { graph, sparsity: &graph.sparsity(blur_m), links: LINKS, within: None };
    let pieces = terrain.pieces(communities);
    let gap =
        |a: usize, b: usize, metres: f32| (GAP * metres + blur_m).ln() - graph.crowd[a].min(graph.crowd[b]);
    let is_shallow = |height: f32, dense: Basin, sparse: Basin| {
        // From the mean of the levels, so that a step in density counts although it has no valley.
        let depth = (height - (dense.level + sparse.level) / 2.0)
            * trust(graph, &dense.with(sparse), SHARP_RIBBON_POWER);
        depth < SHARP_DEPTH + graph.inertia.sharp_depth_margin(dense.prior, sparse.prior)
    };
    let saddles = terrain.saddles(&pieces, gap);
    let mut merger = Merger::new(terrain.basins(&pieces, SHARP_LEAN));
    merger.visit(&saddles, |height, dense, sparse| {
        let is_light = dense.weight.min(sparse.weight) < graph.least();
        (is_light || is_shallow(height, dense, sparse)).then(|| dense.with(sparse))
    });
    // Somewhere along a long ribbon, chance leaves a gap that only longer links cross.
    merger.visit(
        &Terrain { links: RIBBON_LINKS, ..terrain }.saddles(&pieces, gap),
        |height, dense, sparse| {
            let both = dense.with(sparse);
            (both.sites >= LONG
                && dense.fill().max(sparse.fill()) < THIN
                && is_shallow(height, dense, sparse))
            .then_some(both)
        },
    );
    // A tail or a patch of noise has no peak of its own. The noise step judges it beside its cluster.
    merger.visit(&saddles, |height, dense, sparse| {
        let margin = graph.inertia.depth_margin(dense.prior, sparse.prior);
        let slight = sparse.sites < FRINGE_SHARE * dense.sites
            && sparse.level + margin > dense.level + FRINGE_CONTRAST;
        (slight && height < sparse.level + margin).then_some(dense)
    });
    merger.labels(pieces)
}

/// Divides `clusters` again where blobs overlap: such valleys are shallow, but they outlast smoothing.
pub fn at_broad_valleys(graph: &Graph, communities: &[u32], clusters: &[u32]) -> Vec<u32> {
    let sparsity = graph.sparsity(BROAD_BLUR * graph.rules.radius_m as f32);
    let sparsity = (0..SMOOTHINGS).fold(sparsity, |sparsity, _| graph.smooth(&sparsity, clusters));
    let terrain = Terrain { graph, sparsity: &sparsity, links: LINKS, within: Some(clusters) };
    let pieces = terrain.pieces(communities);
    let saddles = Terrain { links: RIBBON_LINKS, ..terrain }.saddles(&pieces, |_, _, _| f32::MIN);
    let mut merger = Merger::new(terrain.basins(&pieces, BROAD_LEAN));
    merger.visit(&saddles, |height, dense, sparse| {
        let both = dense.with(sparse);
        // Repeated positions make a density far noisier than single points do.
        let singles = both.sites / both.weight as f32;
        let depth = (height - sparse.level) * trust(graph, &both, BROAD_RIBBON_POWER) * singles;
        let needed = BROAD_DEPTH
            + CHANCE / dense.sites.min(sparse.sites).sqrt()
            + graph.inertia.depth_margin(dense.prior, sparse.prior);
        (depth < needed || dense.weight.min(sparse.weight) < graph.least()).then_some(both)
    });
    merger.labels(pieces)
}

/// How much a valley's depth counts in this shape.
fn trust(graph: &Graph, shape: &Basin, ribbon_power: f32) -> f32 {
    let ribbon = (shape.fill() / FULL).min(1.0).powf(ribbon_power);
    (shape.dimension / 2.0).powf(LINE_POWER) * ribbon * graph.rules.detail.sqrt() as f32
}

struct Merger {
    sets: Sets,
    /// Up to date for the pieces that name a set.
    basins: Vec<Basin>,
}

impl Merger {
    fn new(basins: Vec<Basin>) -> Self {
        Self { sets: Sets::new(basins.len()), basins }
    }

    /// `union` gets a saddle's height and its two sides, the denser first, and returns them as one if they join.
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

    fn labels(self, pieces: Pieces) -> Vec<u32> {
        let names = self.sets.into_names();
        pieces.of_site.into_iter().map(|piece| names[piece as usize]).collect()
    }
}
