//! Divides sites into zones of a bounded load. It needs no database, and docs/zones.md describes the method.
//!
//! A first plan gets its `centres` from k-means, is brought within the load limits by `balance`, and has its
//! borders bent around communities by `refine`. A later plan has the stored zones `follow` the
//! demand, and is balanced too. The `quota` says how many zones there are, and `draft` holds the
//! unfinished plan that these stages change. All ways come from its `measure`, which may follow the `streets`, and loads may
//! be of several `kinds`.

mod balance;
mod centres;
mod draft;
mod follow;
mod kinds;
mod measure;
mod quota;
mod refine;
mod streets;
#[cfg(test)]
mod tests;
mod trade;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use self::balance::Balancer;
use self::draft::{DraftPlan, DraftZone};
pub use self::draft::{Ground, Measure, NOWHERE, PlanePoint, mean};
pub use self::follow::Stored;
use self::follow::{NIGHTLY, Stride, THOROUGH};
pub use self::kinds::Kinds;
pub use self::quota::Demand;
use self::quota::Quota;
pub use self::streets::Streets;

/// k-means uses this share of the room between the mean load and the limit. The rest lets borders bend.
const ROOM_FOR_CENTRES: f64 = 0.8;

/// What a plan starts from.
pub enum Start<'a> {
    /// Draw new zones. `partners` lists each mutual pair of sites once, and `communities` has each site's
    /// community. Both may be empty.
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
    /// How many connected pieces each zone has.
    pub pieces: Vec<u64>,
    /// The mean way from a zone's centre to a delivery.
    pub mean_way: f64,
}

/// Gives every site a zone. There must be at least one site, and no fewer than a `Demand::Count` asks for.
pub fn plan(ground: &Ground, demand: &Demand, start: Start) -> Plan {
    let quota = Quota::of(ground, demand);
    let ((mut draft, quota), held) = match start {
        Start::Afresh { partners, communities, seed } => {
            let draft = afresh(ground, &quota, partners, communities, seed);
            // The centres were placed as the crow flies, and without regard to pins.
            if matches!(ground.measure, Measure::Straight) && ground.pins.iter().all(Option::is_none) {
                ((draft, quota), None)
            } else {
                let held = with_pins(&draft);
                let stored = Stored { held: &held, recent_load: 0, is_a_repeat: false };
                // A depot's ways are to be the shortest that its capacity allows. Other zones keep their room to grow.
                let spare = if draft.zones[0].is_fixed { THOROUGH.spare } else { NIGHTLY.spare };
                (follow::follow(ground, demand, quota, &stored, Stride { spare, ..THOROUGH }), None)
            }
        }
        Start::From(stored) => (follow::follow(ground, demand, quota, &stored, NIGHTLY), Some(stored.held)),
    };
    let is_settled = |site: u32| held.is_some_and(|held| held[site as usize].is_some());
    Balancer { draft: &mut draft, is_settled: &is_settled }.balance();
    // Heavy sites may not pack into as few zones as their sum would.
    while let Demand::Capacity { .. } = demand
        && let Some(crowded) =
            (0..draft.zones.len()).find(|&zone| draft.zones[zone].excess() > 0 && draft.is_divisible(zone))
    {
        draft.zones.push(DraftZone::new(quota.zones[0].limits, [0.0; 2], false));
        draft.halve(crowded, draft.zones.len() - 1);
    }

    let fits = draft.zones.iter().all(|zone| zone.excess() == 0);
    draft.recentre();
    // Empty zones get no number, unless they belong to a depot.
    let (mut numbers, mut pieces) = (Vec::new(), Vec::new());
    for (zone, own) in draft.zones.iter().zip(refine::pieces(&draft)) {
        numbers.push(pieces.len() as u32);
        if zone.is_fixed || !zone.members.is_empty() {
            pieces.push(own.len() as u64);
        }
    }
    let of_site = draft.of_site.iter().map(|&zone| numbers[zone as usize]).collect();
    let (most, mean_way) = (quota.zones[0].limits.most, draft.mean_way());
    Plan { of_site, zones: pieces.len(), most, too_heavy: quota.too_heavy, fits, pieces, mean_way }
}

/// Each site's zone in a first draft, once the pinned ones are in theirs. Without depots, a pin takes the zone that has
/// most of its sites.
fn with_pins(draft: &DraftPlan) -> Vec<Option<u32>> {
    let pairs = || draft.ground.pins.iter().copied().zip(draft.of_site.iter().copied());
    if draft.zones[0].is_fixed {
        return pairs().map(|(pin, zone)| pin.or(Some(zone))).collect();
    }
    let shared = pairs().filter_map(|(pin, zone)| Some((pin?, zone))).counts();
    let (mut zones, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for ((pin, zone), _) in shared.into_iter().sorted_by_key(|&(pair, sites)| (usize::MAX - sites, pair)) {
        if !zones.contains_key(&pin) && taken.insert(zone) {
            zones.insert(pin, zone);
        }
    }
    let of_pin = |pin: u32| zones.get(&pin).copied().unwrap_or(draft.zones.len() as u32 + pin);
    pairs().map(|(pin, zone)| Some(pin.map_or(zone, of_pin))).collect()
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
    draft.fill_empty_zones();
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
