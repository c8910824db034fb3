//! Bends the straight borders of k-means, so that they cut fewer pairs. A *pair* is two sites that are among
//! each other's nearest neighbours, and it is *cut* if they lie in different zones.
//!
//! As graph partitioners do, this moves whole groups of sites first, and then ever smaller ones. A group
//! moves if it fits, and saves more in cut pairs than it costs in distance.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::draft::DraftPlan;
use crate::geo::DisjointSets;

/// The cost of one cut pair, in multiples of the deliveries' mean distance to their centre.
const PRICE_OF_A_PAIR: f64 = 3.0;
/// The sizes of the groups that are tried, from whole communities down to single sites. The sites are divided
/// by number into runs of this length, and a group stays within one run.
const RUNS: [usize; 5] = [usize::MAX, 128, 32, 8, 1];
/// How often all of `RUNS` are tried. The centres move after each pass.
const PASSES: usize = 3;
const MOST_JOININGS: usize = 5;

/// Moves groups of sites across borders wherever that pays. `partners` lists each mutual pair once, and
/// `communities` has a label for each site.
pub fn along_communities(draft: &mut DraftPlan, partners: &[Vec<u32>], communities: &[u32]) {
    let mut pairs = partners.to_vec();
    for (site, others) in (0..).zip(partners) {
        for &other in others {
            pairs[other as usize].push(site);
        }
    }
    let mean = draft.mean_way();

    for _ in 0..PASSES {
        for run in RUNS {
            for group in border_groups(draft, &pairs, |site| (communities[site], site / run)) {
                try_to_move(draft, &pairs, &group, PRICE_OF_A_PAIR * mean);
            }
        }
        draft.recentre();
    }
}

/// Returns the groups that could move. Each is connected by pairs, lies in one zone, has one value of `side`,
/// and has at least one cut pair.
fn border_groups(
    draft: &DraftPlan,
    pairs: &[Vec<u32>],
    side: impl Fn(usize) -> (u32, usize),
) -> Vec<Vec<u32>> {
    let is_cut =
        |site: usize| pairs[site].iter().any(|&other| draft.zone_of(other) != draft.zone_of(site as u32));
    let mut is_grouped = vec![false; pairs.len()];
    let mut groups = Vec::new();
    for first in (0..pairs.len()).filter(|&site| is_cut(site)) {
        if is_grouped[first] {
            continue;
        }
        is_grouped[first] = true;
        let mut group = vec![first as u32];
        let mut next = 0;
        while let Some(&site) = group.get(next) {
            next += 1;
            for &other in &pairs[site as usize] {
                let belongs =
                    draft.zone_of(other) == draft.zone_of(site) && side(other as usize) == side(first);
                if belongs && !is_grouped[other as usize] {
                    is_grouped[other as usize] = true;
                    group.push(other);
                }
            }
        }
        group.sort_unstable();
        groups.push(group);
    }
    groups
}

/// Moves a group to the neighbouring zone where it gains most, if there is a gain and both zones' limits
/// allow it. `price` is the cost of one cut pair, in metres.
fn try_to_move(draft: &mut DraftPlan, pairs: &[Vec<u32>], group: &[u32], price: f64) {
    let ground = draft.ground;
    let from = draft.zone_of(group[0]);
    let own = &draft.zones[from];
    if group.len() == own.members.len() || own.load.saturating_sub(ground.load(group)) < own.limits.least {
        return;
    }
    let mut leaving: BTreeMap<usize, f64> = BTreeMap::new();
    for other in group
        .iter()
        .flat_map(|&site| &pairs[site as usize])
        .filter(|other| group.binary_search(other).is_err())
    {
        *leaving.entry(draft.zone_of(*other)).or_default() += 1.0;
    }
    let newly_cut = leaving.remove(&from).unwrap_or(0.0);
    let gain = |(to, joined): (usize, f64)| {
        let detours =
            group.iter().map(|&site| f64::from(ground.counts[site as usize]) * draft.detour(site, to));
        (price * (joined - newly_cut) - detours.sum::<f64>(), to)
    };
    let gains = leaving.into_iter().filter(|&(to, _)| draft.fits(to, group)).map(gain);
    if let Some((_, to)) = gains.filter(|(gain, _)| *gain > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)) {
        for &site in group {
            draft.move_site(site, to);
        }
    }
}

/// Each zone's connected pieces, the heaviest last.
pub fn pieces(draft: &DraftPlan) -> Vec<Vec<Vec<u32>>> {
    let sites = draft.of_site.len();
    let mut sets = DisjointSets::new(sites);
    for site in 0..sites as u32 {
        for other in draft.around(site).filter(|&other| draft.zone_of(other) == draft.zone_of(site)) {
            sets.join(site as usize, other as usize);
        }
    }
    let names = sets.into_names();
    let of_zone = |members: &[u32]| {
        let mut pieces: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for &site in members {
            pieces.entry(names[site as usize]).or_default().push(site);
        }
        pieces.into_values().sorted_by_cached_key(|piece| draft.ground.load(piece)).collect()
    };
    draft.zones.iter().map(|zone| of_zone(&zone.members)).collect()
}

/// Gives each disconnected piece of a zone, except its heaviest, to the nearest of the zones that it touches. That may
/// overfill the receiving zone.
pub fn join_pieces(draft: &mut DraftPlan) {
    // A piece may join one that leaves in its turn.
    for _ in 0..MOST_JOININGS {
        if !join_once(draft) {
            return;
        }
    }
}

/// Returns whether any piece has moved.
fn join_once(draft: &mut DraftPlan) -> bool {
    let mut has_moved = false;
    for (zone, mut pieces) in pieces(draft).into_iter().enumerate() {
        pieces.pop();
        for mut piece in pieces {
            if draft.may_lie_apart(zone, &piece) {
                continue;
            }
            piece.retain(|&site| draft.is_free(site));
            let touched = piece.iter().flat_map(|&site| draft.around(site)).map(|other| draft.zone_of(other));
            let ways = |to: usize| piece.iter().map(|&site| draft.way(site, to)).sum::<f64>();
            let offers = touched.filter(|&to| to != zone).sorted().dedup().map(|to| (ways(to), to));
            if let Some((_, to)) = offers.min_by(|a, b| a.0.total_cmp(&b.0)) {
                piece.into_iter().for_each(|site| draft.move_site(site, to));
                has_moved = true;
            }
        }
    }
    has_moved
}
