//! Bends the straight borders of k-means, so that they run between neighbours less often.
//!
//! As graph partitioners do, it moves whole groups of sites first, and then ever smaller ones. A group moves if it
//! fits, and saves more in cut pairs than it costs in distance.

use std::collections::BTreeMap;

use super::zoning::{Zoning, apart};
use crate::geo::Sets;

/// A cut pair is as bad as a detour of so many times the mean distance to a centre.
const PRICE_OF_A_PAIR: f64 = 3.0;
/// After whole communities, groups are those of their sites that are within runs of so many in the sites' order.
const RUNS: [usize; 5] = [usize::MAX, 128, 32, 8, 1];
const PASSES: usize = 3;

/// `partners` names each mutual pair once, and `communities` has a label for each site.
pub fn along_communities(zoning: &mut Zoning, partners: &[Vec<u32>], communities: &[u32]) {
    let mut pairs = partners.to_vec();
    for (site, others) in (0..).zip(partners) {
        others.iter().for_each(|&other| pairs[other as usize].push(site));
    }
    let ground = zoning.ground;
    let distance = |site: usize| apart(ground.points[site], zoning.zones[zoning.zone_of(site as u32)].centre);
    let deliveries: f64 = ground.counts.iter().map(|&count| f64::from(count)).sum();
    let mean = (0..pairs.len()).map(|site| f64::from(ground.counts[site]) * distance(site)).sum::<f64>()
        / deliveries;

    for _ in 0..PASSES {
        for run in RUNS {
            for group in border_groups(zoning, &pairs, |site| (communities[site], site / run)) {
                try_to_move(zoning, &pairs, &group, PRICE_OF_A_PAIR * mean);
            }
        }
        zoning.recentre();
    }
}

/// The sets of sites that pairs hold together within one zone and one `side`, and that have a pair across a border.
fn border_groups(zoning: &Zoning, pairs: &[Vec<u32>], side: impl Fn(usize) -> (u32, usize)) -> Vec<Vec<u32>> {
    let is_cut =
        |site: usize| pairs[site].iter().any(|&other| zoning.zone_of(other) != zoning.zone_of(site as u32));
    let (mut is_grouped, mut groups) = (vec![false; pairs.len()], Vec::new());
    for first in (0..pairs.len()).filter(|&site| is_cut(site)) {
        if std::mem::replace(&mut is_grouped[first], true) {
            continue;
        }
        let (mut group, mut next) = (vec![first as u32], 0);
        while let Some(&site) = group.get(next) {
            next += 1;
            for &other in &pairs[site as usize] {
                let belongs =
                    zoning.zone_of(other) == zoning.zone_of(site) && side(other as usize) == side(first);
                if belongs && !std::mem::replace(&mut is_grouped[other as usize], true) {
                    group.push(other);
                }
            }
        }
        group.sort_unstable();
        groups.push(group);
    }
    groups
}

fn try_to_move(zoning: &mut Zoning, pairs: &[Vec<u32>], group: &[u32], price: f64) {
    let (ground, from) = (zoning.ground, zoning.zone_of(group[0]));
    let load: u64 = group.iter().map(|&site| ground.loads[site as usize]).sum();
    let own = &zoning.zones[from];
    if group.len() == own.members.len() || own.load - load < own.limits.least {
        return;
    }
    let mut leaving: BTreeMap<usize, f64> = BTreeMap::new();
    for other in group
        .iter()
        .flat_map(|&site| &pairs[site as usize])
        .filter(|other| group.binary_search(other).is_err())
    {
        *leaving.entry(zoning.zone_of(*other)).or_default() += 1.0;
    }
    let newly_cut = leaving.remove(&from).unwrap_or(0.0);
    let gain = |(to, joined): (usize, f64)| {
        let detours =
            group.iter().map(|&site| f64::from(ground.counts[site as usize]) * zoning.detour(site, to));
        (price * (joined - newly_cut) - detours.sum::<f64>(), to)
    };
    let gains = leaving.into_iter().filter(|&(to, _)| load <= zoning.zones[to].room()).map(gain);
    if let Some((_, to)) = gains.filter(|(gain, _)| *gain > 0.0).max_by(|a, b| a.0.total_cmp(&b.0)) {
        group.iter().for_each(|&site| zoning.move_site(site, to));
    }
}

/// Gives each piece of a zone, but for its largest, to the zone that it touches most. That may overfill this one.
pub fn join_pieces(zoning: &mut Zoning) {
    let sites = zoning.of_site.len();
    let mut sets = Sets::new(sites);
    for site in 0..sites as u32 {
        for other in zoning.around(site).filter(|&other| zoning.zone_of(other) == zoning.zone_of(site)) {
            sets.join(site as usize, other as usize);
        }
    }
    let names = sets.into_names();
    let members = Vec::from_iter(zoning.zones.iter().map(|zone| zone.members.clone()));
    for (zone, members) in members.into_iter().enumerate() {
        let mut pieces: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for site in members {
            pieces.entry(names[site as usize]).or_default().push(site);
        }
        let load =
            |piece: &Vec<u32>| piece.iter().map(|&site| zoning.ground.loads[site as usize]).sum::<u64>();
        let mut pieces = Vec::from_iter(pieces.into_values());
        pieces.sort_by_cached_key(load);
        pieces.pop();
        for piece in pieces {
            let mut contacts: BTreeMap<usize, usize> = BTreeMap::new();
            for other in piece.iter().flat_map(|&site| zoning.around(site)) {
                *contacts.entry(zoning.zone_of(other)).or_default() += 1;
            }
            contacts.remove(&zone);
            if let Some((to, _)) = contacts.into_iter().max_by_key(|(_, contacts)| *contacts) {
                piece.iter().for_each(|&site| zoning.move_site(site, to));
            }
        }
    }
}
