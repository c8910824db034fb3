//! Divides sites into zones of a bounded load. It needs no database, and docs/zones.md describes the method.
//!
//! A first plan gets its `centres` from k-means, is brought within the load limits by `balance`, and has its
//! borders bent around communities by `refine`. A later plan has the stored zones `follow` the
//! demand, and is balanced too. The `quota` says how many zones there are, and `draft` holds the
//! unfinished plan that these stages change.

mod balance;
mod centres;
mod draft;
mod follow;
mod quota;
mod refine;
#[cfg(test)]
mod tests;
mod trade;

use self::balance::Balancer;
use self::draft::{DraftPlan, DraftZone};
pub use self::draft::{Ground, NOWHERE, PlanePoint};
pub use self::follow::Stored;
pub use self::quota::Demand;
use self::quota::Quota;

/// k-means uses this share of the room between the mean load and the limit. The rest lets borders bend.
const ROOM_FOR_CENTRES: f64 = 0.8;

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
