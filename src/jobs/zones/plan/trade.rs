//! Shortens the ways within zones by trading sites between them, within their limits.
//!
//! A full zone can take a site only if it gives one up. So this looks for a ring of zones, each of which hands a *lot* of
//! load to the next, that gains on the whole. A chain that ends in a zone with room is a ring through the *pool*. This is
//! cycle cancelling, as for a minimum-cost flow.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::draft::DraftPlan;

/// A lot is this share of a zone's mean load.
const LOT: f64 = 0.01;
/// How many rings are traded at most, for each zone.
const RINGS_A_ZONE: usize = 40;
/// By road, a depot also trades with this many that are nearest to a sample of its sites, since its best zone need not be compact.
const NEAREST_DEPOTS: usize = 12;
const SAMPLED_SITES: usize = 16;

/// What a trade must respect.
pub struct Terms<'a> {
    /// Each site's stored zone.
    pub homes: &'a [Option<u32>],
    /// What a delivery that leaves its stored zone counts for, as a length of way.
    pub upset: f64,
    /// The share of a zone's limit that a trade leaves free.
    pub spare: f64,
}

/// The sites that one zone could hand to another.
struct Border {
    from: usize,
    to: usize,
    /// Each site with the cost of a unit of its load, the cheapest last.
    offers: Vec<(f64, u32)>,
    /// That cost for the next lot, which is infinite if there is none.
    cost: f64,
}

impl Terms<'_> {
    /// What it costs to move a site to another zone. A gain is negative.
    fn cost(&self, draft: &DraftPlan, site: u32, to: usize) -> f64 {
        let is_home = |zone: usize| f64::from(self.homes[site as usize] == Some(zone as u32));
        let each = draft.detour(site, to) + self.upset * (is_home(draft.zone_of(site)) - is_home(to));
        each * f64::from(draft.ground.counts[site as usize])
    }

    fn can_take(&self, draft: &DraftPlan, zone: usize, load: u64) -> bool {
        let zone = &draft.zones[zone];
        zone.room() >= load + (self.spare * zone.limits.most as f64) as u64
    }
}

/// Makes the trades that gain, with the centres as they are.
pub fn trade(draft: &mut DraftPlan, terms: &Terms) {
    let total = draft.ground.loads.iter().sum::<u64>();
    let of_a_site = total.div_ceil(draft.of_site.len() as u64);
    let lot = ((LOT * total as f64 / draft.zones.len() as f64) as u64).max(of_a_site).max(1);
    let mut borders = borders(draft, terms);
    // A site that gains by itself, and fits, needs no ring.
    let gaining = borders.iter().flat_map(|border| {
        let offers = border.offers.iter().rev().take_while(|(cost, _)| *cost < 0.0);
        offers.map(|&(cost, site)| (cost, site, border.from, border.to))
    });
    for (_, site, from, to) in gaining.sorted_by(|a, b| a.0.total_cmp(&b.0)) {
        let load = draft.ground.loads[site as usize];
        let added = draft.load_with(to, &[site]) - draft.zones[to].load;
        if draft.zone_of(site) == from && terms.can_take(draft, to, added) && can_give(draft, from, load) {
            draft.move_site(site, to);
        }
    }
    borders.iter_mut().for_each(|border| border.price(draft, lot));

    for _ in 0..RINGS_A_ZONE * draft.zones.len() {
        let Some(ring) = gaining_ring(draft, terms, &borders, lot) else { break };
        let excess = |draft: &DraftPlan, borders: &[Border]| {
            ring.iter().map(|&at| draft.zones[borders[at].to].excess()).sum::<u64>()
        };
        let (excess_before, mut moves) = (excess(draft, &borders), Vec::new());
        for &at in &ring {
            let (border, mut moved) = (&mut borders[at], 0);
            while moved < lot
                && draft.zones[border.from].members.len() > 1
                && let Some((_, site)) = border.offers.pop()
            {
                if draft.zone_of(site) == border.from {
                    draft.move_site(site, border.to);
                    moves.push((site, border.from));
                    moved += draft.ground.loads[site as usize];
                }
            }
        }
        // A heavy site is more than a lot. If it overfills a zone the ring is undone, and those offers are spent.
        if excess(draft, &borders) > excess_before + lot {
            moves.into_iter().rev().for_each(|(site, from)| draft.move_site(site, from));
        }
        let givers: Vec<_> = ring.iter().map(|&at| borders[at].from).collect();
        for border in borders.iter_mut().filter(|border| givers.contains(&border.from)) {
            border.price(draft, lot);
        }
    }
}

fn can_give(draft: &DraftPlan, zone: usize, load: u64) -> bool {
    let zone = &draft.zones[zone];
    zone.load >= zone.limits.least + load && (zone.is_fixed || zone.members.len() > 1)
}

/// Offers each zone's sites to the zones that it touches, and to those whose centre is nearest to one of them.
fn borders(draft: &DraftPlan, terms: &Terms) -> Vec<Border> {
    let nearest = draft.nearest_zones();
    let of_zone = |from: usize| {
        let members: Vec<_> =
            draft.zones[from].members.iter().copied().filter(|&site| draft.is_free(site)).collect();
        let mut takers = BTreeSet::new();
        for &site in &members {
            takers.extend(draft.around(site).map(|other| draft.zone_of(other)).chain(nearest[site as usize]));
        }
        if draft.zones[from].is_fixed && draft.zones[from].reach.is_some() {
            let way = |depot: &usize| {
                members
                    .iter()
                    .step_by(members.len() / SAMPLED_SITES + 1)
                    .map(|&site| draft.way(site, *depot))
                    .sum::<f64>()
            };
            let ways = (0..draft.zones.len()).map(|depot| (way(&depot), depot));
            takers.extend(
                ways.k_smallest_by(NEAREST_DEPOTS, |a, b| a.0.total_cmp(&b.0)).map(|(_, depot)| depot),
            );
        }
        takers.remove(&from);
        let border = |to: usize| {
            let offer = |&site: &u32| {
                (terms.cost(draft, site, to) / draft.ground.loads[site as usize].max(1) as f64, site)
            };
            let mut offers: Vec<_> = members.iter().map(offer).collect();
            offers.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            Border { from, to, offers, cost: f64::INFINITY }
        };
        takers.into_iter().map(border).collect::<Vec<_>>()
    };
    (0..draft.zones.len()).into_par_iter().flat_map_iter(of_zone).collect()
}

impl Border {
    fn price(&mut self, draft: &DraftPlan, lot: u64) {
        let (mut load, mut cost) = (0, 0.0);
        self.cost = f64::INFINITY;
        let left = self.offers.iter().rev().filter(|(_, site)| draft.zone_of(*site) == self.from);
        for &(each, site) in left.take(draft.zones[self.from].members.len().saturating_sub(1)) {
            load += draft.ground.loads[site as usize];
            cost += each * draft.ground.loads[site as usize] as f64;
            if load >= lot {
                self.cost = cost / load as f64;
                return;
            }
        }
    }
}

/// Finds a ring whose costs add up to less than nothing, by the method of Bellman and Ford, and returns its borders.
fn gaining_ring(draft: &DraftPlan, terms: &Terms, borders: &[Border], lot: u64) -> Option<Vec<usize>> {
    let pool = draft.zones.len();
    let across =
        borders.iter().enumerate().map(|(at, border)| (border.from, border.to, border.cost, Some(at)));
    let giving = (0..pool).filter(|&zone| can_give(draft, zone, lot)).map(|zone| (pool, zone, 0.0, None));
    let taking =
        (0..pool).filter(|&zone| terms.can_take(draft, zone, lot)).map(|zone| (zone, pool, 0.0, None));
    let steps: Vec<_> = across.chain(giving).chain(taking).collect();

    let mut costs = vec![0.0; pool + 1];
    let mut came_by = vec![None; pool + 1];
    for _ in 0..=pool {
        let mut last = None;
        for &(from, to, cost, border) in &steps {
            // The margin keeps rounding errors from making a ring.
            if costs[from] + cost < costs[to] - 1e-9 * cost.abs() {
                (costs[to], came_by[to], last) = (costs[from] + cost, Some((from, border)), Some(to));
            }
        }
        let mut walked = BTreeMap::new();
        let mut zone = last?;
        while let Some((from, border)) = came_by[zone] {
            let next = walked.len();
            if let Some(&(start, _)) = walked.get(&zone) {
                return Some(
                    walked
                        .into_values()
                        .filter(|&(place, _)| place >= start)
                        .filter_map(|(_, border)| border)
                        .collect(),
                );
            }
            walked.insert(zone, (next, border));
            zone = from;
        }
    }
    None
}
