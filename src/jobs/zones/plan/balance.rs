//! Brings every zone within its limits, by moving as little as it takes across the borders.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};

use super::zoning::Zoning;

/// On average, a zone may hand load on so often. What is left then goes to any zone that has room.
const HANDOVERS_A_ZONE: usize = 60;

/// A site that had a zone is moved only after the new ones on the same border.
pub struct Balancer<'a, 'b> {
    pub zoning: &'a mut Zoning<'b>,
    pub is_settled: &'a (dyn Fn(u32) -> bool + Sync),
}

impl Balancer<'_, '_> {
    /// Afterwards a zone is above its limit only if none of its sites fits into any other.
    pub fn balance(&mut self) {
        self.along_borders();
        self.scatter();
    }

    /// As far as that leaves each zone in one piece.
    pub fn along_borders(&mut self) {
        self.fill_up();
        self.relieve();
    }

    fn neighbours(&self) -> Vec<BTreeSet<usize>> {
        let zoning = &*self.zoning;
        let mut neighbours = vec![BTreeSet::new(); zoning.zones.len()];
        for site in 0..zoning.of_site.len() as u32 {
            let own = zoning.zone_of(site);
            neighbours[own]
                .extend(zoning.around(site).map(|other| zoning.zone_of(other)).filter(|&zone| zone != own));
        }
        neighbours
    }

    /// Room or spare load below this is too little to plan with, since hardly a site would fit it.
    fn grain(&self) -> u64 {
        let loads = &self.zoning.ground.loads;
        (2 * loads.iter().sum::<u64>() / loads.len() as u64).max(1)
    }

    /// Hands each excess from zone to zone, towards the nearest one with room.
    fn relieve(&mut self) {
        let (count, grain) = (self.zoning.zones.len(), self.grain());
        let (mut neighbours, mut is_full, mut patience) =
            (self.neighbours(), vec![false; count], HANDOVERS_A_ZONE * count);
        let mut crowded = Vec::from_iter((0..count).rev());
        while let Some(zone) = crowded.pop().filter(|_| patience > 0) {
            let zones = &self.zoning.zones;
            let excess = zones[zone].excess();
            let to_room =
                |least: u64| way(&neighbours, zone, |other| !is_full[other] && zones[other].room() >= least);
            // A zone that is all but full is not worth a way through others, unless there is no better one.
            let worthwhile = excess.min(zones[zone].limits.most / 100).max(grain);
            let Some(way) = (excess > 0).then(|| to_room(worthwhile).or_else(|| to_room(1))).flatten() else {
                continue;
            };
            let end = way[way.len() - 1];
            patience -= 1;
            crowded.push(zone);
            let mut wanted = excess.min(zones[end].room());
            for hop in way.windows(2) {
                // The zones on the way may overflow for a moment, but the last may not.
                let to = &self.zoning.zones[hop[1]];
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
                wanted = self.zoning.zones[hop[1]].excess();
                if wanted == 0 {
                    break;
                }
            }
        }
    }

    /// Draws what each zone lacks from the nearest one that can spare it.
    fn fill_up(&mut self) {
        if self.zoning.zones.iter().all(|zone| zone.load >= zone.limits.least) {
            return;
        }
        let (mut neighbours, grain) = (self.neighbours(), self.grain());
        for _ in 0..HANDOVERS_A_ZONE * self.zoning.zones.len() {
            let zones = &self.zoning.zones;
            let spare = |zone: usize| zones[zone].load.saturating_sub(zones[zone].limits.least);
            let lack = |zone: usize| zones[zone].limits.least.saturating_sub(zones[zone].load);
            let worthwhile = |zone: usize| lack(zone).min(zones[zone].limits.most / 100).max(grain);
            let from_donor = |zone: usize| way(&neighbours, zone, |other| spare(other) >= worthwhile(zone));
            let Some(way) = (0..zones.len()).filter(|&zone| lack(zone) > 0).find_map(from_donor) else {
                return;
            };
            let (mut amount, most) = (lack(way[0]), spare(way[way.len() - 1]));
            for hop in way.windows(2) {
                amount = self.hand_over(hop[1], hop[0], amount.min(most), most);
                if amount == 0 {
                    neighbours[hop[0]].remove(&hop[1]);
                    break;
                }
            }
        }
    }

    /// Moves sites across one border, those with the least detour first, and gives their load. That is at least
    /// `wanted` if it can be, and never above `most`.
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

    fn peel(&mut self, from: usize, to: usize, wanted: u64, most: u64) -> u64 {
        let (zoning, mut moved) = (&mut *self.zoning, 0);
        let rank = |zoning: &Zoning, site: u32| {
            Reverse(((self.is_settled)(site), (zoning.detour(site, to) * 1e3) as i64, site))
        };
        let members = zoning.zones[from].members.iter().copied();
        let bordering = members.filter(|&site| zoning.around(site).any(|other| zoning.zone_of(other) == to));
        let mut border = BinaryHeap::from_iter(bordering.map(|site| rank(zoning, site)));
        while moved < wanted && zoning.zones[from].members.len() > 1 {
            let Some(Reverse((_, _, site))) = border.pop() else { break };
            let load = zoning.ground.loads[site as usize];
            if zoning.zone_of(site) == from && moved + load <= most && zoning.can_spare(site) {
                zoning.move_site(site, to);
                moved += load;
                border.extend(
                    zoning
                        .around(site)
                        .filter(|&other| zoning.zone_of(other) == from)
                        .map(|other| rank(zoning, other)),
                );
            }
        }
        moved
    }

    /// The last resort: sites go to the nearest zone that has room for them, whether it touches theirs or not.
    fn scatter(&mut self) {
        let zoning = &mut *self.zoning;
        for zone in 0..zoning.zones.len() {
            while zoning.zones[zone].excess() > 0 {
                let open =
                    Vec::from_iter((0..zoning.zones.len()).filter(|&other| zoning.zones[other].room() > 0));
                let best = |&site: &u32| {
                    let load = zoning.ground.loads[site as usize];
                    let fitting =
                        open.iter().filter(|&&other| 0 < load && load <= zoning.zones[other].room());
                    fitting
                        .map(|&other| (zoning.detour(site, other), site, other))
                        .min_by(|a, b| a.0.total_cmp(&b.0))
                };
                let mut moves = Vec::from_iter(zoning.zones[zone].members.iter().filter_map(best));
                if moves.is_empty() {
                    break;
                }
                moves.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                for (_, site, other) in moves {
                    if zoning.zones[zone].excess() > 0
                        && zoning.ground.loads[site as usize] <= zoning.zones[other].room()
                    {
                        zoning.move_site(site, other);
                    }
                }
            }
        }
    }
}

/// The zones on a shortest way from `start` to another that is wanted, both included.
fn way(
    neighbours: &[BTreeSet<usize>],
    start: usize,
    is_wanted: impl Fn(usize) -> bool,
) -> Option<Vec<usize>> {
    let (mut came_from, mut open) = (vec![None; neighbours.len()], VecDeque::from([start]));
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
