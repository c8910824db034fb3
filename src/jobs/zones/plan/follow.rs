//! Takes the stored zones one small step towards tonight's demand.
//!
//! The zones `trade` the sites that gain more than a change upsets. A zone that is added, or that moves to a place which is
//! served badly, takes half of another. Each such plan is tried, and the one with the shortest ways is kept.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::balance::Balancer;
use super::draft::{DraftPlan, Ground, PlanePoint};
use super::quota::{Demand, Quota, wanted};
use super::refine;
use super::trade::{Terms, trade};
use crate::geo::{Nearest, Tree};

/// An ordinary night's step.
pub const NIGHTLY: Stride = Stride { upset: 1.0, spare: 0.03, most_rounds: 5, worth_a_round: 0.03 };
/// Zones that nobody knows yet may change as much as it takes.
pub const THOROUGH: Stride = Stride { upset: 0.0, spare: 0.0, most_rounds: 20, worth_a_round: 0.002 };
/// A zone is added when a first plan would need this much more than there are, or when the zones are this full.
const LACKING_ZONES: f64 = 0.25;
const FULLEST: f64 = 0.98;
/// A zone is dissolved when fewer would hold the load even at this share of `fill`.
const EMPTIEST: f64 = 0.95;

/// How far a step goes.
#[derive(Clone, Copy)]
pub struct Stride {
    /// What a delivery that changes its zone costs, as a share of the mean way from a centre.
    pub upset: f64,
    /// The share of a zone's limit that trades leave free, for tomorrow's deliveries.
    pub spare: f64,
    /// Trading is repeated, from the new centres, at most so often and while it shortens the ways by this share.
    pub most_rounds: usize,
    pub worth_a_round: f64,
}

/// The zones that a plan goes on from.
pub struct Stored<'a> {
    /// Each site's zone, which for a pinned site is its pin. With depots that is its depot's number, and otherwise any number.
    pub held: &'a [Option<u32>],
    /// The greatest total load of the last runs. A zone is dissolved only if that needs it no more.
    pub recent_load: u64,
    /// Whether the sites and loads are the last run's, which give no reason for a step.
    pub is_a_repeat: bool,
}

/// Drafts tonight's plan. Also returns the quota with tonight's number of zones.
pub fn follow<'a>(
    ground: &'a Ground,
    demand: &Demand,
    mut quota: Quota,
    stored: &Stored,
    stride: Stride,
) -> (DraftPlan<'a>, Quota) {
    let mut held = stored.held.to_vec();
    for &site in &quota.too_heavy {
        held[site as usize] = None;
    }
    if !matches!(demand, Demand::Depots(_)) {
        let count = renumber(ground, &mut held, |zones, pinned| match *demand {
            Demand::Capacity { most, fill } => {
                let tolerated = (LACKING_ZONES * fill * most as f64) as u64;
                let fewest = wanted(quota.load.saturating_sub(tolerated), most, fill).max(wanted(
                    quota.load,
                    most,
                    fill.max(FULLEST),
                ));
                let needed = wanted(quota.load.max(stored.recent_load), most, fill * EMPTIEST);
                zones.min(needed).max(fewest).max(pinned).min(quota.sites).max(1)
            }
            _ => quota.zones.len(),
        });
        quota.zones = vec![quota.zones[0].clone(); count];
    }
    let start = quota.draft(ground, quota.zones.clone(), nearest_held(ground, &held));
    if stored.is_a_repeat || quota.sites == 0 {
        let mut draft = start;
        draft.fill_empty_zones();
        return (draft, quota);
    }
    let upset = stride.upset * start.mean_way();

    // The lightest zone may serve better as half of the one with the longest ways, or of the heaviest.
    let mut trials = Vec::new();
    let free = 0..if start.zones[0].is_fixed { 0 } else { quota.zones.len() };
    let can_move = |&zone: &usize| start.zones[zone].members.iter().all(|&site| start.is_free(site));
    let lightest = free.clone().filter(can_move).min_by_key(|&zone| start.zones[zone].load);
    if let Some(lightest) = lightest.filter(|_| free.len() > 1) {
        let others: Vec<_> = held.iter().map(|zone| zone.filter(|&zone| zone as usize != lightest)).collect();
        let (mut emptied, heirs) = (start.clone(), nearest_held(ground, &others));
        for &site in &start.zones[lightest].members {
            emptied.move_site(site, heirs[site as usize] as usize);
        }
        let divisible = || free.clone().filter(|&zone| zone != lightest && emptied.is_divisible(zone));
        let worst = divisible().max_by(|&a, &b| start.ways(a).total_cmp(&start.ways(b)));
        let heaviest = divisible().max_by_key(|&zone| start.zones[zone].load);
        for halved in
            worst.into_iter().chain(heaviest).dedup().filter(|_| emptied.zones[lightest].members.is_empty())
        {
            let mut trial = emptied.clone();
            trial.halve(halved, lightest);
            trials.push(trial);
        }
    }
    trials.insert(0, start);
    let stepped = |mut draft: DraftPlan<'a>| {
        step(&mut draft, &held, upset, stride);
        let has_moved = |site: &usize| held[*site].is_some_and(|zone| zone != draft.of_site[*site]);
        let moved: f64 = (0..held.len()).filter(has_moved).map(|site| f64::from(ground.counts[site])).sum();
        (draft.mean_way() + upset * moved / ground.deliveries(), draft)
    };
    let tried: Vec<_> = trials.into_par_iter().map(stepped).collect();
    let (_, best) =
        tried.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("the stored plan is always tried");
    (best, quota)
}

/// Makes a draft's zones whole and brings them within their limits, with the trades that gain.
fn step(draft: &mut DraftPlan, held: &[Option<u32>], upset: f64, stride: Stride) {
    draft.fill_empty_zones();
    // The sites of a zone that has just been made are at home there, or they would all go back.
    let homes: Vec<_> = held.iter().zip(&draft.of_site).map(|(held, &zone)| held.and(Some(zone))).collect();
    let is_settled = |site: u32| held[site as usize].is_some();
    let mend = |draft: &mut DraftPlan| {
        refine::join_pieces(draft);
        Balancer { draft, is_settled: &is_settled }.along_borders();
        draft.recentre();
    };
    mend(draft);
    for _ in 0..stride.most_rounds {
        let before = draft.mean_way();
        trade(draft, &Terms { homes: &homes, upset, spare: stride.spare });
        mend(draft);
        if draft.mean_way() >= (1.0 - stride.worth_a_round) * before {
            break;
        }
    }
}

/// Numbers the stored zones from 0, and dissolves the lightest if `count` returns fewer. That gets their number, and
/// the number of those with a pin, which are never dissolved.
fn renumber(ground: &Ground, held: &mut [Option<u32>], count: impl Fn(usize, usize) -> usize) -> usize {
    // Each zone's load, and its first site, which orders zones of equal load.
    let mut totals: BTreeMap<u32, (u64, usize)> = BTreeMap::new();
    for (site, &zone) in held.iter().enumerate() {
        if let Some(zone) = zone {
            totals.entry(zone).or_insert((0, site)).0 += ground.loads[site];
        }
    }
    let pinned: BTreeSet<_> =
        held.iter().zip(&ground.pins).filter_map(|(zone, pin)| pin.and(*zone)).collect();
    let count = count(totals.len(), pinned.len());
    let mut lasting = Vec::from_iter(totals);
    lasting.sort_unstable_by_key(|&(zone, (load, first_site))| {
        (!pinned.contains(&zone), Reverse(load), first_site)
    });
    let numbers: BTreeMap<_, _> = lasting.iter().take(count).map(|(zone, _)| *zone).zip(0u32..).collect();
    for zone in held {
        *zone = zone.and_then(|zone| numbers.get(&zone).copied());
    }
    count
}

/// Returns each site's stored zone, or else that of the nearest site which has one.
fn nearest_held(ground: &Ground, held: &[Option<u32>]) -> Vec<u32> {
    let stored: Vec<_> =
        held.iter().zip(&ground.points).filter_map(|(zone, point)| Some(((*zone)?, *point))).collect();
    let tree = Tree::new(&stored.iter().flat_map(|(_, point)| *point).collect::<Vec<_>>(), 2);
    let mut nearest = Nearest::new(1);
    let mut search = |point: &PlanePoint| {
        tree.search(point, f64::INFINITY, &mut nearest);
        nearest.found.first().map_or(0, |&(_, at)| stored[at as usize].0)
    };
    held.iter().zip(&ground.points).map(|(zone, point)| zone.unwrap_or_else(|| search(point))).collect()
}
