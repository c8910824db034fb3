//! The statistics by which `merge` decides whether two sets of sites join.

use std::f32::consts::TAU;

use super::density::SiteGraph;

/// A *basin* is a set of sites around one or more peaks of density: a piece, or several that have joined. It
/// keeps only sums and means, so that two basins can be combined in constant time.
#[derive(Clone, Copy)]
pub struct Basin {
    /// How many deliveries it has.
    pub weight: u64,
    /// How many sites it has.
    pub sites: f32,
    /// The weighted mean of its sites' sparsities, in which dense sites weigh more.
    pub level: f32,
    /// The mean of [`SiteGraph::dimension`] over its sites.
    pub dimension: f32,
    /// The mean of [`SiteGraph::room`] over its sites.
    room: f32,
    /// The total weight behind `level`, which is a weighted mean.
    level_weight: f64,
    /// The mean position of its sites.
    centre: [f64; 3],
    /// The mean squared distance of its sites from `centre`.
    spread: f64,
}

impl Basin {
    /// The basin of a single site. `lean` sets how strongly `level` favours dense sites: with 2, a site
    /// weighs in proportion to its density, and with more, the level approaches that of the peak.
    pub fn of_site(graph: &SiteGraph, site: usize, sparsity: f32, lean: f32) -> Self {
        let place = &graph.space.point(site)[..graph.space.place];
        Self {
            weight: u64::from(graph.weights[site]),
            sites: 1.0,
            level: sparsity,
            dimension: graph.dimension(site),
            room: graph.room(site),
            level_weight: f64::from(-lean * sparsity).exp(),
            centre: std::array::from_fn(|axis| place.get(axis).copied().unwrap_or(0.0)),
            spread: 0.0,
        }
    }

    /// The basin of the sites of both.
    pub fn with(self, other: Self) -> Self {
        let sites = self.sites + other.sites;
        let level_weight = self.level_weight + other.level_weight;
        let blend = |own: f32, others: f32, share: f32| own + (others - own) * share;
        let share = other.sites / sites;
        let shift: [f64; 3] = std::array::from_fn(|axis| other.centre[axis] - self.centre[axis]);
        let squared_shift = shift.iter().map(|shift| shift * shift).sum::<f64>();
        let other_share = f64::from(share);
        Self {
            weight: self.weight + other.weight,
            sites,
            level: blend(self.level, other.level, (other.level_weight / level_weight) as f32),
            dimension: blend(self.dimension, other.dimension, share),
            room: blend(self.room, other.room, share),
            level_weight,
            centre: std::array::from_fn(|axis| self.centre[axis] + shift[axis] * other_share),
            spread: (1.0 - other_share) * (self.spread + other_share * squared_shift)
                + other_share * other.spread,
        }
    }

    /// The area that the sites cover, divided by that of a disc with the same spread. It is near 0 for a
    /// *ribbon*: a long, thin shape such as a road, straight or bent.
    pub fn fill(&self) -> f32 {
        self.sites * self.room.exp() / (TAU * self.spread as f32)
    }
}
