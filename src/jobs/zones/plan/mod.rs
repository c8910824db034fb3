//! Divides sites into zones of a bounded load. It needs no database, and docs/zones.md describes the method.
//!
//! A first plan gets its `centres` from k-means, is brought within the load limits by `balance`, and has its
//! borders bent around communities by `refine`. A later plan has the stored zones `follow` the
//! demand, and is balanced too. `draft` holds the unfinished plan that these stages change.

mod balance;
mod centres;
mod draft;
mod follow;
mod refine;
#[cfg(test)]
mod tests;
mod trade;

use std::collections::BinaryHeap;

use self::balance::Balancer;
use self::draft::{DraftPlan, DraftZone, LoadLimits};
pub use self::draft::{Ground, NOWHERE, PlanePoint};
pub use self::follow::Stored;

/// k-means uses this share of the room between the mean load and the limit. The rest lets borders bend.
const ROOM_FOR_CENTRES: f64 = 0.8;

/// What decides the number of zones and their limits. Loads are in the units of [`Ground`].
pub enum Demand {
    /// Use as many zones as it takes, none heavier than `most`. At first they are filled to the share `fill`.
    Capacity { most: u64, fill: f64 },
    /// Use this many zones, the lightest with at least `fill` of the load of the heaviest.
    Count { zones: usize, fill: f64 },
    /// Use one zone for each depot, given as its position and its capacity.
    Depots(Vec<(PlanePoint, u64)>),
}

/// What a plan starts from.
pub enum Start<'a> {
    /// Draw new zones. `partners` lists each mutual pair of sites once, and `communities` has each site's
    /// community.
    Afresh {
        partners: &'a [Vec<u32>],
        communities: &'a [u32],
        seed: u64,
    },
    From(Stored<'a>),
}

/// The finished division of the sites into zones.
pub struct Plan {
    /// Each site's zone. Zones are numbered from 0, with depots in their order. Only a depot's zone may be
    /// empty.
    pub of_site: Vec<u32>,
    /// How many zones there are.
    pub zones: usize,
    /// The sites that are too heavy for any zone. Each gets a zone of its own.
    pub too_heavy: Vec<u32>,
    /// The upper limit on the load of the other zones. It does not apply to depots, which have their own.
    pub most: u64,
    /// Whether all other zones are within their upper limit. Under `Demand::Capacity` they always are.
    pub fits: bool,
}

/// The zones and limits that a `Demand` comes to, once the sites that are too heavy for any zone are set
/// aside.
struct Quota {
    too_heavy: Vec<u32>,
    /// The total load of the remaining sites.
    load: u64,
    /// How many sites remain.
    sites: usize,
    /// The zones of a first plan, with their limits and no members yet.
    zones: Vec<DraftZone>,
}

/// Gives every site a zone. There must be at least one site, and no fewer than a `Demand::Count` asks for.
pub fn plan(ground: &Ground, demand: &Demand, start: Start) -> Plan {
    let quota = Quota::of(ground, demand);
    let ((mut draft, quota), held) = match start {
        Start::Afresh { partners, communities, seed } => {
            ((afresh(ground, &quota, partners, communities, seed), quota), None)
        }
        Start::From(stored) => (follow::follow(ground, demand, quota, &stored), Some(stored.held)),
    };
    let is_settled = |site: u32| held.is_some_and(|held| held[site as usize].is_some());
    Balancer { draft: &mut draft, is_settled: &is_settled }.balance();
    // Heavy sites may not pack into as few zones as their sum would.
    while let Demand::Capacity { .. } = demand
        && let Some(crowded) = draft.zones.iter().position(|zone| zone.excess() > 0 && zone.members.len() > 1)
    {
        draft.zones.push(DraftZone::new(quota.zones[0].limits, [0.0; 2], false));
        draft.halve(crowded, draft.zones.len() - 1);
    }

    let fits = draft.zones.iter().all(|zone| zone.excess() == 0);
    // Empty zones get no number, unless they belong to a depot.
    let mut numbers = Vec::new();
    let mut zones = 0;
    for zone in &draft.zones {
        numbers.push(zones as u32);
        if zone.is_fixed || !zone.members.is_empty() {
            zones += 1;
        }
    }
    let of_site = draft.of_site.iter().map(|&zone| numbers[zone as usize]).collect();
    Plan { of_site, zones, most: quota.zones[0].limits.most, too_heavy: quota.too_heavy, fits }
}

impl Quota {
    /// Sets the heaviest site aside for as long as it exceeds the limit, and computes the limits anew each
    /// time.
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
                    (wanted(quota.load, most, fill).min(quota.sites).max(1), LoadLimits { least: 0, most })
                }
                Demand::Count { zones, fill } => {
                    let count = zones - quota.too_heavy.len();
                    let mean = quota.load as f64 / count as f64;
                    (
                        count,
                        LoadLimits {
                            least: (mean * fill.sqrt()).ceil() as u64,
                            most: (mean / fill.sqrt()).ceil() as u64,
                        },
                    )
                }
                Demand::Depots(ref depots) => {
                    quota.zones.extend(
                        depots.iter().map(|&(centre, most)| {
                            DraftZone::new(LoadLimits { least: 0, most }, centre, true)
                        }),
                    );
                    return quota;
                }
            };
            let Some((load, site)) = heaviest.pop().filter(|(load, _)| *load > limits.most) else {
                quota.zones = vec![DraftZone::new(limits, [0.0; 2], false); count];
                return quota;
            };
            quota.too_heavy.push(site);
            quota.load -= load;
            quota.sites -= 1;
        }
    }

    /// Builds a draft of `zones`, followed by a zone of its own for each site that is too heavy.
    fn draft<'a>(
        &self,
        ground: &'a Ground,
        mut zones: Vec<DraftZone>,
        mut of_site: Vec<u32>,
    ) -> DraftPlan<'a> {
        for &site in &self.too_heavy {
            of_site[site as usize] = zones.len() as u32;
            let load = ground.loads[site as usize];
            zones.push(DraftZone::new(LoadLimits { least: load, most: load }, [0.0; 2], false));
        }
        DraftPlan::new(ground, zones, of_site)
    }

    /// Returns the zones with tighter limits, which lie only `share` of the way from an even load to the real
    /// limits.
    fn narrowed(&self, share: f64) -> Vec<DraftZone> {
        let capacity: f64 = self.zones.iter().map(|zone| zone.limits.most as f64).sum();
        let narrow = |zone: &DraftZone| {
            let LoadLimits { least, most } = zone.limits;
            let even = most as f64 * self.load as f64 / capacity.max(1.0);
            // However much room there is, no more than a tenth of the limit is in question.
            let even_enough = even.max(0.9 * most as f64);
            let most = ((even_enough + share * (most as f64 - even_enough)).ceil() as u64).min(most);
            let least = if least == 0 { 0 } else { (even - share * (even - least as f64)) as u64 };
            DraftZone { limits: LoadLimits { least, most }, ..zone.clone() }
        };
        self.zones.iter().map(narrow).collect()
    }
}

/// How many zones of capacity `most` it takes to hold `load`, if each is filled to the share `fill`.
fn wanted(load: u64, most: u64, fill: f64) -> usize {
    // Without the margin, rounding would turn a whole number of zones into one more.
    (load as f64 / most as f64 / fill - 1e-9).ceil() as usize
}

/// Drafts a first plan: places the centres, balances within narrowed limits, and then bends the borders.
fn afresh<'a>(
    ground: &'a Ground,
    quota: &Quota,
    partners: &[Vec<u32>],
    communities: &[u32],
    seed: u64,
) -> DraftPlan<'a> {
    let mut is_light = vec![true; ground.loads.len()];
    for &site in &quota.too_heavy {
        is_light[site as usize] = false;
    }
    let light: Vec<_> = (0..is_light.len() as u32).filter(|&site| is_light[site as usize]).collect();
    let mut zones = quota.narrowed(ROOM_FOR_CENTRES);
    let mut of_site = vec![0; ground.loads.len()];
    if !light.is_empty() {
        // Prices enforce only upper limits, so an even load needs an upper limit that leaves no slack.
        let mut priced = if zones[0].limits.least > 0 { quota.narrowed(0.1) } else { zones.clone() };
        for (&site, zone) in light.iter().zip(centres::assign(ground, &light, &mut priced, seed)) {
            of_site[site as usize] = zone;
        }
        for (zone, priced) in zones.iter_mut().zip(priced) {
            zone.centre = priced.centre;
        }
    }
    let mut draft = quota.draft(ground, zones, of_site);
    fill_empty_zones(&mut draft);
    refine::join_pieces(&mut draft);
    Balancer { draft: &mut draft, is_settled: &|_| false }.along_borders();
    draft.recentre();

    for (zone, whole) in draft.zones.iter_mut().zip(&quota.zones) {
        zone.limits = whole.limits;
    }
    refine::along_communities(&mut draft, partners, communities);
    refine::join_pieces(&mut draft);
    draft
}

/// Gives each empty zone half of the heaviest one that can be divided.
fn fill_empty_zones(draft: &mut DraftPlan) {
    for empty in 0..draft.zones.len() {
        if draft.zones[empty].members.is_empty() && !draft.zones[empty].is_fixed {
            let divisible = (0..draft.zones.len()).filter(|&zone| draft.zones[zone].members.len() > 1);
            if let Some(heaviest) = divisible.max_by_key(|&zone| draft.zones[zone].load) {
                draft.halve(heaviest, empty);
            }
        }
    }
    draft.recentre();
}
