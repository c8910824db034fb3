//! Brings every zone within its limits, by moving as little as it takes across the borders.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};

use super::draft::DraftPlan;

/// How often a zone may hand load to a neighbour, on average. Any excess that is left then goes to any zone
/// that has room.
const HANDOVERS_A_ZONE: usize = 60;

/// Moves sites between the zones of a draft until their loads are within the limits.
pub struct Balancer<'a, 'b> {
    pub draft: &'a mut DraftPlan<'b>,
    /// Tells whether a site has a stored zone. Such a site is moved only after the new ones on the same
    /// border.
    pub is_settled: &'a (dyn Fn(u32) -> bool + Sync),
}

/// A site that could cross a border. The least, by the order of these fields, moves first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct BorderSite {
    is_settled: bool,
    detour_mm: i64,
    site: u32,
}

impl Balancer<'_, '_> {
    /// Balances by every means. Afterwards a zone is above its limit only if none of its sites fits into any
    /// other.
    pub fn balance(&mut self) {
        self.along_borders();
        self.scatter();
    }

    /// Balances only by moving sites across shared borders, and only as far as no zone falls apart.
    pub fn along_borders(&mut self) {
        self.fill_up();
        self.relieve();
    }

    /// Returns, for each zone, the zones that it touches.
    fn neighbours(&self) -> Vec<BTreeSet<usize>> {
        let draft = &*self.draft;
        let mut neighbours = vec![BTreeSet::new(); draft.zones.len()];
        for site in 0..draft.of_site.len() as u32 {
            let own = draft.zone_of(site);
            neighbours[own]
                .extend(draft.around(site).map(|other| draft.zone_of(other)).filter(|&zone| zone != own));
        }
        neighbours
    }

    /// Twice the mean load of a site. Less room or spare load than this is not worth planning with, since
    /// hardly a site would fit it.
    fn grain(&self) -> u64 {
        let loads = &self.draft.ground.loads;
        (2 * loads.iter().sum::<u64>() / loads.len() as u64).max(1)
    }

    /// Hands each excess from zone to zone, towards the nearest one with room.
    fn relieve(&mut self) {
        let count = self.draft.zones.len();
        let grain = self.grain();
        let mut neighbours = self.neighbours();
        let mut is_full = vec![false; count];
        let mut handovers_left = HANDOVERS_A_ZONE * count;
        let mut crowded: Vec<_> = (0..count).rev().collect();
        while handovers_left > 0
            && let Some(zone) = crowded.pop()
        {
            let zones = &self.draft.zones;
            let excess = zones[zone].excess();
            if excess == 0 {
                continue;
            }
            let to_room =
                |least: u64| way(&neighbours, zone, |other| !is_full[other] && zones[other].room() >= least);
            // A zone that is all but full is not worth a way through others, unless there is no better one.
            let worthwhile = excess.min(zones[zone].limits.most / 100).max(grain);
            let Some(way) = to_room(worthwhile).or_else(|| to_room(1)) else {
                continue;
            };
            let end = way[way.len() - 1];
            handovers_left -= 1;
            crowded.push(zone);
            let mut wanted = excess.min(zones[end].room());
            for hop in way.windows(2) {
                // The zones on the way may overflow for a moment, but the last may not.
                let to = &self.draft.zones[hop[1]];
                let most = if hop[1] == end { to.room() } else { to.limits.most };
                if self.hand_over(hop[0], hop[1], wanted, most) == 0 {
                    if hop[1] == end && most < 4 * grain {
                        is_full[end] = true;
                    } else {
                        neighbours[hop[0]].remove(&hop[1]);
                    }
                    break;
                }
                crowded.push(hop[1]);
                wanted = self.draft.zones[hop[1]].excess();
                if wanted == 0 {
                    break;
                }
            }
        }
    }

    /// Brings each zone up to its lower limit, with load from the nearest zone that can spare it.
    fn fill_up(&mut self) {
        if self.draft.zones.iter().all(|zone| zone.load >= zone.limits.least) {
            return;
        }
        let mut neighbours = self.neighbours();
        let grain = self.grain();
        for _ in 0..HANDOVERS_A_ZONE * self.draft.zones.len() {
            let zones = &self.draft.zones;
            let spare = |zone: usize| zones[zone].load.saturating_sub(zones[zone].limits.least);
            let lack = |zone: usize| zones[zone].limits.least.saturating_sub(zones[zone].load);
            let worthwhile = |zone: usize| lack(zone).min(zones[zone].limits.most / 100).max(grain);
            let from_donor = |zone: usize| way(&neighbours, zone, |other| spare(other) >= worthwhile(zone));
            let Some(way) = (0..zones.len()).filter(|&zone| lack(zone) > 0).find_map(from_donor) else {
                return;
            };
            let mut amount = lack(way[0]);
            let most = spare(way[way.len() - 1]);
            for hop in way.windows(2) {
                amount = self.hand_over(hop[1], hop[0], amount.min(most), most);
                if amount == 0 {
                    neighbours[hop[0]].remove(&hop[1]);
                    break;
                }
            }
        }
    }

    /// Moves sites across one border, those with the least detour first, and returns the load moved. That is
    /// at least `wanted` if possible, and never above `most`.
    fn hand_over(&mut self, from: usize, to: usize, wanted: u64, most: u64) -> u64 {
        // A site far heavier than what is wanted moves only if no lighter one can.
        for enough in [2 * wanted, 8 * wanted, most] {
            let moved = self.peel(from, to, wanted, enough.min(most));
            if moved > 0 {
                return moved;
            }
        }
        0
    }

    /// Makes one attempt for `hand_over`: moves border sites one by one, and skips any that would take the
    /// moved load above `most` or disconnect `from`.
    fn peel(&mut self, from: usize, to: usize, wanted: u64, most: u64) -> u64 {
        let draft = &mut *self.draft;
        let mut moved = 0;
        let rank = |draft: &DraftPlan, site: u32| {
            let detour_mm = (draft.detour(site, to) * 1e3) as i64;
            Reverse(BorderSite { is_settled: (self.is_settled)(site), detour_mm, site })
        };
        let members = draft.zones[from].members.iter().copied();
        let bordering = members.filter(|&site| draft.around(site).any(|other| draft.zone_of(other) == to));
        let mut border = BinaryHeap::from_iter(bordering.map(|site| rank(draft, site)));
        while moved < wanted && draft.zones[from].members.len() > 1 {
            let Some(Reverse(BorderSite { site, .. })) = border.pop() else { break };
            if draft.zone_of(site) != from {
                continue;
            }
            let Some(leaving) = draft.leaving_with(site) else { continue };
            let load = draft.ground.load(&leaving);
            let stays = leaving.len() == draft.zones[from].members.len()
                || leaving.iter().any(|&site| !draft.is_free(site));
            if moved + load <= most && !stays {
                leaving.iter().for_each(|&site| draft.move_site(site, to));
                moved += load;
                let behind = draft.around(site).filter(|&other| draft.zone_of(other) == from);
                border.extend(behind.map(|other| rank(draft, other)));
            }
        }
        moved
    }

    /// Moves the remaining excess to the nearest zones that have room, whether they touch the overfull zone
    /// or not. This is the last resort, since it leaves zones in pieces.
    fn scatter(&mut self) {
        let draft = &mut *self.draft;
        for zone in 0..draft.zones.len() {
            while draft.zones[zone].excess() > 0 {
                let open: Vec<_> =
                    (0..draft.zones.len()).filter(|&other| draft.zones[other].room() > 0).collect();
                let best = |&site: &u32| {
                    let helps = draft.is_free(site)
                        && (draft.ground.kinds.is_some() || draft.ground.load(&[site]) > 0);
                    let fitting = open.iter().filter(|&&other| helps && draft.fits(other, &[site]));
                    fitting
                        .map(|&other| (draft.detour(site, other), site, other))
                        .min_by(|a, b| a.0.total_cmp(&b.0))
                };
                let mut moves: Vec<_> = draft.zones[zone].members.iter().filter_map(best).collect();
                if moves.is_empty() {
                    break;
                }
                moves.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                for (_, site, other) in moves {
                    if draft.zones[zone].excess() > 0 && draft.fits(other, &[site]) {
                        draft.move_site(site, other);
                    }
                }
            }
        }
    }
}

/// Returns a shortest path through touching zones, from `start` to another zone that `is_wanted`. Both ends
/// are included.
fn way(
    neighbours: &[BTreeSet<usize>],
    start: usize,
    is_wanted: impl Fn(usize) -> bool,
) -> Option<Vec<usize>> {
    let mut came_from = vec![None; neighbours.len()];
    let mut open = VecDeque::from([start]);
    while let Some(zone) = open.pop_front() {
        for &next in neighbours[zone].iter().filter(|&&next| next != start) {
            if came_from[next].is_some() {
                continue;
            }
            came_from[next] = Some(zone);
            if is_wanted(next) {
                let mut way = Vec::from_iter(std::iter::successors(Some(next), |&zone| came_from[zone]));
                way.reverse();
                return Some(way);
            }
            open.push_back(next);
        }
    }
    None
}
