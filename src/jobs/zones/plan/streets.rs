//! Measures the ways of a plan by road.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use crate::spatial::roads::Network;

/// A search goes on until it has found this many times the junctions that it took to reach all of a zone's own.
const BEYOND_ITS_OWN: usize = 2;

/// Where the sites and the depots join a road network.
pub struct Streets {
    pub network: Arc<Network>,
    /// Each site's junction.
    pub junctions: Vec<u32>,
    /// Each depot's junction.
    pub depots: Vec<u32>,
    /// Whether a site joins at each junction.
    is_served: Vec<bool>,
}

/// The costs from one centre to the junctions of the sites around it.
pub struct Reach {
    pub centre: u32,
    /// Each junction with its cost, in the order of the junctions.
    costs: Vec<(u32, f32)>,
    /// No junction that is left out costs less than this.
    limit: f64,
}

impl Reach {
    fn cost(&self, junction: u32) -> Option<f64> {
        self.costs.binary_search_by_key(&junction, |found| found.0).ok().map(|at| self.costs[at].1.into())
    }
}

impl Streets {
    pub fn new(network: Arc<Network>, junctions: Vec<u32>, depots: Vec<u32>) -> Self {
        let mut is_served = vec![false; network.roads.nodes.len()];
        for &junction in &junctions {
            is_served[junction as usize] = true;
        }
        Self { network, junctions, depots, is_served }
    }

    /// The junctions of those `sites` to which a road leads from `centre`.
    fn connected(&self, centre: u32, sites: &[u32]) -> impl Iterator<Item = u32> {
        let junctions = sites.iter().map(|&site| self.junctions[site as usize]);
        junctions.filter(move |&junction| self.network.part(junction) == self.network.part(centre))
    }

    /// The cost to a site. Beyond the reach it is estimated from the `metres` as the crow flies.
    pub fn cost(&self, reach: &Reach, site: u32, metres: impl Fn() -> f64) -> f64 {
        let known = reach.cost(self.junctions[site as usize]);
        known.unwrap_or_else(|| reach.limit + metres() * self.network.cost_of_a_metre)
    }

    pub fn covers(&self, reach: &Reach, sites: &[u32]) -> bool {
        self.connected(reach.centre, sites).all(|junction| reach.cost(junction).is_some())
    }

    /// Searches from `centre` until it covers `sites` and their surroundings, and at least the `fewest` nearest junctions.
    pub fn reach(&self, centre: u32, sites: &[u32], mut fewest: usize) -> Reach {
        let mut sought: HashSet<_> = self.connected(centre, sites).collect();
        let (mut costs, mut limit) = (Vec::new(), 0.0);
        for (junction, cost) in
            self.network.costs_from(centre).filter(|found| self.is_served[found.0 as usize])
        {
            costs.push((junction, cost as f32));
            limit = cost;
            if sought.remove(&junction) {
                fewest = fewest.max(BEYOND_ITS_OWN * costs.len());
            }
            if sought.is_empty() && costs.len() >= fewest {
                break;
            }
        }
        costs.sort_unstable_by_key(|found| found.0);
        Reach { centre, costs, limit }
    }

    /// For each site, the sites that it touches. Each junction belongs to the site that is nearest by road, and two sites
    /// touch if a road joins their junctions. The sites at one junction form a chain.
    pub fn touching(&self) -> Vec<Vec<u32>> {
        let owners = self.network.nearest(&self.junctions, true);
        let across =
            self.network.links().filter_map(|[from, to]| owners[from as usize].zip(owners[to as usize]));
        let junction = |site: u32| self.junctions[site as usize];
        let in_order = (0..self.junctions.len() as u32).sorted_by_key(|&site| junction(site));
        let chained = in_order.tuple_windows().filter(|&(one, next)| junction(one) == junction(next));
        let mut touching = vec![Vec::new(); self.junctions.len()];
        for (one, other) in across.chain(chained).filter(|(one, other)| one != other) {
            touching[one as usize].push(other);
            touching[other as usize].push(one);
        }
        for others in &mut touching {
            others.sort_unstable();
            others.dedup();
        }
        touching
    }
}
