//! Measures the ways of a plan by road.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::{Itertools, iproduct};

use crate::spatial::roads::Network;

/// A search goes on until it has found this many times the junctions that it took to reach all of a zone's own.
const BEYOND_ITS_OWN: usize = 2;
/// At a very busy junction, a site touches only about this many of the others.
const MOST_TOUCHED: usize = 16;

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

    /// For each site, the sites that it touches. Each junction belongs to the nearest by road of those that have sites. Two
    /// sites touch if they have one junction, or if a road joins what belongs to theirs.
    pub fn touching(&self) -> Vec<Vec<u32>> {
        let by_junction =
            (0u32..).zip(&self.junctions).map(|(site, &junction)| (junction, site)).into_group_map();
        let (served, sites): (Vec<_>, Vec<_>) = by_junction.into_iter().sorted_unstable().unzip();
        let owners = self.network.nearest(&served, true);
        let across =
            self.network.links().filter_map(|[from, to]| owners[from as usize].zip(owners[to as usize]));
        let within = (0..served.len() as u32).map(|own| (own, own));
        let mut touching = vec![Vec::new(); self.junctions.len()];
        for (here, there) in across.filter(|(here, there)| here != there).chain(within) {
            let (here, there) = (&sites[here as usize], &sites[there as usize]);
            for (at, step) in iproduct!(0..here.len().max(there.len()), 0..there.len().min(MOST_TOUCHED)) {
                let (one, other) = (here[at % here.len()], there[(at + step) % there.len()]);
                if one != other {
                    touching[one as usize].push(other);
                    touching[other as usize].push(one);
                }
            }
        }
        for others in &mut touching {
            others.sort_unstable();
            others.dedup();
        }
        touching
    }
}
