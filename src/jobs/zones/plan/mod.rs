//! Divides sites into zones of a bounded load. It is pure: docs/zones.md has the method.
//!
//! A first plan has `centres` from k-means, is brought within the limits by `balance`, and has its borders bent by
//! `refine`. A later one starts from the stored zones, and is only balanced.

mod balance;
mod centres;
mod refine;
#[cfg(test)]
mod tests;
mod zoning;

use std::collections::{BTreeMap, BinaryHeap};

use self::balance::Balancer;
pub use self::zoning::{Ground, NOWHERE, Point};
use self::zoning::{Limits, Zone, Zoning};
use crate::geo::{Nearest, Tree};

/// k-means uses this share of the room between the mean load and the limit. The rest lets borders bend.
const ROOM_FOR_CENTRES: f64 = 0.8;
/// Zones are added when they are fuller than this on average.
const FULLEST: f64 = 0.98;
/// And they are dissolved when they are emptier than this share of `fill`.
const EMPTIEST: f64 = 0.95;

/// Loads are in the units of the `Ground`.
pub enum Demand {
    /// As many zones as it takes, none heavier than `most`.
    Capacity { most: u64, fill: f64 },
    /// So many zones, the lightest with at least `fill` of the load of the heaviest.
    Count { zones: usize, fill: f64 },
    /// One zone for each, with its capacity.
    Depots(Vec<(Point, u64)>),
}

pub enum Start<'a> {
    /// `partners` names each mutual pair once.
    Afresh { partners: &'a [Vec<u32>], communities: &'a [u32], seed: u64 },
    /// Each site's stored zone. With depots that is its depot's number, and otherwise any number.
    From(&'a [Option<u32>]),
}

pub struct Plan {
    /// Zones are numbered from 0, with depots in their order. Only a depot's zone may be empty.
    pub of_site: Vec<u32>,
    pub zones: usize,
    /// The sites that are too heavy for any zone, and are one each.
    pub too_heavy: Vec<u32>,
    /// The upper limit of the others, unless they are depots'.
    pub most: u64,
    /// Whether all other zones keep their upper limit. With a capacity they always do.
    pub fits: bool,
}

/// What follows from a demand, for the sites that are not too heavy.
struct Quota {
    too_heavy: Vec<u32>,
    load: u64,
    sites: usize,
    /// The zones of a first plan.
    zones: Vec<Zone>,
}

/// There must be at least one site, and no fewer than a `Count` asks for.
pub fn plan(ground: &Ground, demand: &Demand, start: Start) -> Plan {
    let quota = Quota::of(ground, demand);
    let (mut zoning, held) = match start {
        Start::Afresh { partners, communities, seed } => {
            (afresh(ground, &quota, partners, communities, seed), None)
        }
        Start::From(held) => (resumed(ground, demand, &quota, held), Some(held)),
    };
    let is_settled = |site: u32| held.is_some_and(|held| held[site as usize].is_some());
    Balancer { zoning: &mut zoning, is_settled: &is_settled }.balance();
    // Heavy sites may not pack into as few zones as their sum would.
    while let Demand::Capacity { .. } = demand
        && let Some(crowded) =
            zoning.zones.iter().position(|zone| zone.excess() > 0 && zone.members.len() > 1)
    {
        zoning.zones.push(Zone::new(quota.zones[0].limits, [0.0; 2], false));
        zoning.halve(crowded, zoning.zones.len() - 1);
    }

    let fits = zoning.zones.iter().all(|zone| zone.excess() == 0);
    let (mut numbers, mut zones) = (Vec::new(), 0);
    for zone in &zoning.zones {
        numbers.push(zones as u32);
        zones += usize::from(zone.is_fixed || !zone.members.is_empty());
    }
    let of_site = zoning.of_site.iter().map(|&zone| numbers[zone as usize]).collect();
    Plan { of_site, zones, most: quota.zones[0].limits.most, too_heavy: quota.too_heavy, fits }
}

impl Quota {
    fn of(ground: &Ground, demand: &Demand) -> Self {
        let mut heaviest = BinaryHeap::from_iter(ground.loads.iter().copied().zip(0u32..));
        let mut quota = Self {
            too_heavy: Vec::new(),
            load: ground.loads.iter().sum(),
            sites: ground.loads.len(),
            zones: Vec::new(),
        };
        loop {
            let (count, limits) = match *demand {
                Demand::Capacity { most, fill } => {
                    (wanted(quota.load, most, fill).min(quota.sites).max(1), Limits { least: 0, most })
                }
                Demand::Count { zones, fill } => {
                    let count = zones - quota.too_heavy.len();
                    let mean = quota.load as f64 / count as f64;
                    (
                        count,
                        Limits {
                            least: (mean * fill.sqrt()).ceil() as u64,
                            most: (mean / fill.sqrt()).ceil() as u64,
                        },
                    )
                }
                Demand::Depots(ref depots) => {
                    quota.zones.extend(
                        depots
                            .iter()
                            .map(|&(centre, most)| Zone::new(Limits { least: 0, most }, centre, true)),
                    );
                    return quota;
                }
            };
            let Some((load, site)) = heaviest.pop().filter(|(load, _)| *load > limits.most) else {
                quota.zones = vec![Zone::new(limits, [0.0; 2], false); count];
                return quota;
            };
            quota.too_heavy.push(site);
            (quota.load, quota.sites) = (quota.load - load, quota.sites - 1);
        }
    }

    /// The zoning in which each site that is too heavy has a zone of its own, after `zones`.
    fn zoning<'a>(&self, ground: &'a Ground, mut zones: Vec<Zone>, mut of_site: Vec<u32>) -> Zoning<'a> {
        for &site in &self.too_heavy {
            of_site[site as usize] = zones.len() as u32;
            let load = ground.loads[site as usize];
            zones.push(Zone::new(Limits { least: load, most: load }, [0.0; 2], false));
        }
        Zoning::new(ground, zones, of_site)
    }

    /// The zones, with limits that leave only `share` of the way from an even load to theirs.
    fn narrowed(&self, share: f64) -> Vec<Zone> {
        let capacity: f64 = self.zones.iter().map(|zone| zone.limits.most as f64).sum();
        let narrow = |zone: &Zone| {
            let Limits { least, most } = zone.limits;
            let even = most as f64 * self.load as f64 / capacity.max(1.0);
            // However much room there is, no more than a tenth of the limit is in question.
            let even_enough = even.max(0.9 * most as f64);
            let most = ((even_enough + share * (most as f64 - even_enough)).ceil() as u64).min(most);
            let least = if least == 0 { 0 } else { (even - share * (even - least as f64)) as u64 };
            Zone { limits: Limits { least, most }, ..zone.clone() }
        };
        self.zones.iter().map(narrow).collect()
    }
}

/// How many zones of `most` hold `load` at this `fill`.
fn wanted(load: u64, most: u64, fill: f64) -> usize {
    // Without the margin, rounding would turn a whole number of zones into one more.
    (load as f64 / most as f64 / fill - 1e-9).ceil() as usize
}

fn afresh<'a>(
    ground: &'a Ground,
    quota: &Quota,
    partners: &[Vec<u32>],
    communities: &[u32],
    seed: u64,
) -> Zoning<'a> {
    let mut is_light = vec![true; ground.loads.len()];
    quota.too_heavy.iter().for_each(|&site| is_light[site as usize] = false);
    let light = Vec::from_iter((0..is_light.len() as u32).filter(|&site| is_light[site as usize]));
    let (mut zones, mut of_site) = (quota.narrowed(ROOM_FOR_CENTRES), vec![0; is_light.len()]);
    if !light.is_empty() {
        // Prices know no lower limit, so an even load needs an upper one that leaves no slack.
        let mut priced = if zones[0].limits.least > 0 { quota.narrowed(0.1) } else { zones.clone() };
        for (&site, zone) in light.iter().zip(centres::assign(ground, &light, &mut priced, seed)) {
            of_site[site as usize] = zone;
        }
        zones.iter_mut().zip(priced).for_each(|(zone, priced)| zone.centre = priced.centre);
    }
    let mut zoning = quota.zoning(ground, zones, of_site);
    fill_empty_zones(&mut zoning);
    refine::join_pieces(&mut zoning);
    Balancer { zoning: &mut zoning, is_settled: &|_| false }.along_borders();
    zoning.recentre();

    zoning.zones.iter_mut().zip(&quota.zones).for_each(|(zone, whole)| zone.limits = whole.limits);
    refine::along_communities(&mut zoning, partners, communities);
    refine::join_pieces(&mut zoning);
    zoning
}

/// Gives each empty zone half of the heaviest one that can be divided.
fn fill_empty_zones(zoning: &mut Zoning) {
    for empty in 0..zoning.zones.len() {
        if zoning.zones[empty].members.is_empty() && !zoning.zones[empty].is_fixed {
            let divisible = (0..zoning.zones.len()).filter(|&zone| zoning.zones[zone].members.len() > 1);
            if let Some(heaviest) = divisible.max_by_key(|&zone| zoning.zones[zone].load) {
                zoning.halve(heaviest, empty);
            }
        }
    }
    zoning.recentre();
}

/// The stored zones, with more or fewer only if the total load demands it. A new site joins the nearest stored one.
fn resumed<'a>(ground: &'a Ground, demand: &Demand, quota: &Quota, held: &[Option<u32>]) -> Zoning<'a> {
    let (mut held, mut zones) = (held.to_vec(), quota.zones.clone());
    quota.too_heavy.iter().for_each(|&site| held[site as usize] = None);
    if !matches!(demand, Demand::Depots(_)) {
        // By stored zone, its load and its first site. That site orders them, since their numbers mean nothing.
        let mut stored: BTreeMap<u32, (u64, usize)> = BTreeMap::new();
        for (site, zone) in held.iter().enumerate().filter_map(|(site, zone)| Some((site, (*zone)?))) {
            stored.entry(zone).or_insert((0, site)).0 += ground.loads[site];
        }
        let count = match *demand {
            Demand::Capacity { most, .. }
                if quota.load as f64 > FULLEST * most as f64 * stored.len() as f64 =>
            {
                zones.len().max(stored.len())
            }
            Demand::Capacity { most, fill } => {
                stored.len().min(wanted(quota.load, most, fill * EMPTIEST)).max(1)
            }
            _ => zones.len(),
        };
        let mut lasting = Vec::from_iter(stored);
        lasting.sort_unstable_by_key(|&(_, (load, first))| (std::cmp::Reverse(load), first));
        let numbers = BTreeMap::from_iter(lasting.iter().take(count).map(|(zone, _)| *zone).zip(0u32..));
        held.iter_mut().for_each(|zone| *zone = zone.and_then(|zone| numbers.get(&zone).copied()));
        zones = vec![zones[0].clone(); count];
    }
    let mut zoning = quota.zoning(ground, zones, nearest_held(ground, &held));
    fill_empty_zones(&mut zoning);
    zoning
}

/// Each site's zone, or else that of the nearest site which has one. That is the zone whose outline it lay in.
fn nearest_held(ground: &Ground, held: &[Option<u32>]) -> Vec<u32> {
    let stored =
        Vec::from_iter(held.iter().zip(&ground.points).filter_map(|(zone, point)| Some(((*zone)?, *point))));
    let tree = Tree::new(&Vec::from_iter(stored.iter().flat_map(|(_, point)| *point)), 2);
    let mut nearest = Nearest::new(1);
    let mut search = |point: &Point| {
        tree.search(point, f64::INFINITY, &mut nearest);
        nearest.found.first().map_or(0, |&(_, at)| stored[at as usize].0)
    };
    held.iter().zip(&ground.points).map(|(zone, point)| zone.unwrap_or_else(|| search(point))).collect()
}
