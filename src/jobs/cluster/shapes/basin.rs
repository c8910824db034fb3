//! What is known of a set of sites, in sums that two sets can pool in constant time.

use std::f32::consts::TAU;

use super::density::Graph;

#[derive(Clone, Copy)]
pub struct Basin {
    pub weight: u64,
    pub sites: f32,
    /// The prior of most of its weight, as far as joining two sets at a time can tell.
    pub prior: Option<u32>,
    /// Mean sparsity, leaning to the densest sites.
    pub level: f32,
    /// Mean of [`Graph::dimension`].
    pub dimension: f32,
    /// Mean of [`Graph::room`].
    room: f32,
    /// The sum of the sites' say in `level`.
    say: f64,
    centre: [f64; 3],
    /// Mean squared distance from the centre.
    spread: f64,
}

impl Basin {
    /// With a `lean` of 2 a site counts by its density; with more, the level nears the peak.
    pub fn of_site(graph: &Graph, site: usize, sparsity: f32, lean: f32) -> Self {
        let place = &graph.space.point(site)[..graph.space.place];
        Self {
            weight: u64::from(graph.weights[site]),
            sites: 1.0,
            prior: graph.inertia.prior(site),
            level: sparsity,
            dimension: graph.dimension(site),
            room: graph.room(site),
            say: f64::from(-lean * sparsity).exp(),
            centre: std::array::from_fn(|axis| place.get(axis).copied().unwrap_or(0.0)),
            spread: 0.0,
        }
    }

    pub fn with(self, other: Self) -> Self {
        let (sites, say) = (self.sites + other.sites, self.say + other.say);
        let blend = |own: f32, others: f32, share: f32| own + (others - own) * share;
        let share = other.sites / sites;
        let shift: [f64; 3] = std::array::from_fn(|axis| other.centre[axis] - self.centre[axis]);
        let (apart, theirs) = (shift.iter().map(|shift| shift * shift).sum::<f64>(), f64::from(share));
        Self {
            weight: self.weight + other.weight,
            sites,
            prior: if other.weight > self.weight { other.prior } else { self.prior },
            level: blend(self.level, other.level, (other.say / say) as f32),
            dimension: blend(self.dimension, other.dimension, share),
            room: blend(self.room, other.room, share),
            say,
            centre: std::array::from_fn(|axis| self.centre[axis] + shift[axis] * theirs),
            spread: (1.0 - theirs) * (self.spread + theirs * apart) + theirs * other.spread,
        }
    }

    /// The ground covered, over that of a disc with the same spread: near 0 for a ribbon, straight or bent.
    pub fn fill(&self) -> f32 {
        self.sites * self.room.exp() / (TAU * self.spread as f32)
    }
}
