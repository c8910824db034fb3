//! k-means under a capacity. Each zone has a price, which is added to the squared distance to its centre, and which
//! rises until enough sites prefer another zone. So the zones are convex, as those of plain k-means are.

use std::collections::VecDeque;

use fastrand::Rng;
use rayon::prelude::*;

use super::zoning::{Ground, Point, Zone, apart, mean, square, widest_axis};
use crate::geo::{Nearest, Tree};

/// Centres are found on blocks of neighbouring sites: about so many for each zone, and at least so many in all.
const BLOCKS_A_ZONE: u64 = 24;
const FEWEST_BLOCKS: u64 = 1_000;
/// A block chooses among so many zones, between two moves of the centres.
const CHOICES: usize = 6;
/// On average, a zone may raise its price so often between two moves of the centres.
const RAISES_A_ZONE: usize = 12;
/// How often the centres move at first and at last, and after one has been tried elsewhere.
const ROUNDS: usize = 25;
const ROUNDS_OF_A_TRIAL: usize = 12;
/// Each trial takes time for every zone, so the trials times the zones are at most this.
const MOST_TRIED: usize = 1_200;
/// A trial takes the lightest of so many random zones to the worst served of twice as many random blocks.
const DRAWS: usize = 3;
/// Each hundredth of the load that is beyond a zone's limits adds so many hundredths to the cost.
const PENALTY: f64 = 10.0;

struct Block {
    point: Point,
    load: u64,
    count: f64,
}

/// Where the zones are, and what they ask.
#[derive(Clone)]
struct Market<'a> {
    blocks: &'a [Block],
    zones: &'a [Zone],
    centres: Vec<Point>,
    prices: Vec<f64>,
    /// Of each zone's blocks: their load, and the sum of their deliveries' distances to its centre.
    loads: Vec<u64>,
    distances: Vec<f64>,
}

/// A zone for each site of `sites`, near to the capacities though not yet within them. It places the free centres.
pub fn assign(ground: &Ground, sites: &[u32], zones: &mut [Zone], seed: u64) -> Vec<u32> {
    let total: u64 = sites.iter().map(|&site| ground.loads[site as usize]).sum();
    let mut blocks = Vec::new();
    let heaviest = total / (BLOCKS_A_ZONE * zones.len() as u64).max(FEWEST_BLOCKS);
    gather(ground, sites.to_vec(), heaviest, &mut blocks);

    let are_free = !zones[0].is_fixed;
    let mut centres = Vec::from_iter(zones.iter().map(|zone| zone.centre));
    if are_free {
        centres.clear();
        spread(&mut Vec::from_iter(&blocks), zones.len(), &mut centres);
    }
    let count = zones.len();
    let mut market = Market {
        blocks: &blocks,
        zones,
        centres,
        prices: vec![0.0; count],
        loads: Vec::new(),
        distances: Vec::new(),
    };
    market.settle(ROUNDS);
    let (trials, mut rng) =
        (if are_free && count > 1 { (MOST_TRIED / count).min(4 * count) } else { 0 }, Rng::with_seed(seed));
    for _ in 0..trials / 2 {
        let (mut one, mut other) = (market.relocated(&mut rng), market.relocated(&mut rng));
        rayon::join(|| one.settle(ROUNDS_OF_A_TRIAL), || other.settle(ROUNDS_OF_A_TRIAL));
        market = [one, other]
            .into_iter()
            .fold(market, |best, tried| if tried.cost() < best.cost() { tried } else { best });
    }
    market.settle(ROUNDS);

    let (tree, centres) = (market.tree(), market.centres);
    zones.iter_mut().zip(centres).for_each(|(zone, centre)| zone.centre = centre);
    let cheapest = |nearest: &mut Nearest, &site: &u32| {
        let [east, north] = ground.points[site as usize];
        tree.search(&[east, north, 0.0], f64::INFINITY, nearest);
        nearest.found[0].1
    };
    sites.par_iter().map_init(|| Nearest::new(1), cheapest).collect()
}

/// Halves the ground until no block of several sites is heavier than `heaviest`.
fn gather(ground: &Ground, sites: Vec<u32>, heaviest: u64, blocks: &mut Vec<Block>) {
    let mut pending = vec![sites];
    while let Some(sites) = pending.pop() {
        let points = sites.iter().map(|&site| ground.points[site as usize]);
        let load = sites.iter().map(|&site| ground.loads[site as usize]).sum();
        if load > heaviest {
            let (axis, middle) = widest_axis(points.clone());
            let (low, high): (Vec<u32>, Vec<u32>) =
                sites.iter().partition(|&&site| ground.points[site as usize][axis] < middle);
            if !low.is_empty() && !high.is_empty() {
                pending.extend([low, high]);
                continue;
            }
        }
        let counts = sites.iter().map(|&site| f64::from(ground.counts[site as usize]));
        blocks.push(Block {
            point: mean(points.zip(counts.clone())).unwrap_or_default(),
            load,
            count: counts.sum(),
        });
    }
}

/// The centres of `count` parts of about equal load, by cutting in two again and again.
fn spread(blocks: &mut [&Block], count: usize, centres: &mut Vec<Point>) {
    if count == 1 || blocks.len() == 1 {
        let centre = mean(blocks.iter().map(|block| (block.point, block.count))).unwrap_or_default();
        return centres.extend(std::iter::repeat_n(centre, count));
    }
    let (axis, _) = widest_axis(blocks.iter().map(|block| block.point));
    blocks.sort_by(|a, b| a.point[axis].total_cmp(&b.point[axis]));
    let share = blocks.iter().map(|block| block.load).sum::<u64>() / count as u64 * (count / 2) as u64;
    let sums = blocks.iter().scan(0, |sum, block| {
        *sum += block.load;
        Some(*sum)
    });
    let cut = sums.take_while(|&sum| sum <= share).count().clamp(1, blocks.len() - 1);
    let (low, high) = blocks.split_at_mut(cut);
    spread(low, count / 2, centres);
    spread(high, count - count / 2, centres);
}

impl Market<'_> {
    /// With the root of its price as a centre's height, the cheapest zone is the nearest one in space.
    fn tree(&self) -> Tree {
        let raised = self
            .centres
            .iter()
            .zip(&self.prices)
            .flat_map(|(&[east, north], price)| [east, north, price.sqrt()]);
        Tree::new(&Vec::from_iter(raised), 3)
    }

    /// Raises prices until every zone is within its capacity, or patience ends. It gives each zone's blocks.
    fn clear(&mut self) -> Vec<Vec<usize>> {
        let (tree, mut nearest, count) = (self.tree(), Nearest::new(CHOICES), self.zones.len());
        let (mut members, mut choices) = (vec![Vec::new(); count], Vec::with_capacity(self.blocks.len()));
        self.loads = vec![0; count];
        for (at, block) in self.blocks.iter().enumerate() {
            tree.search(&[block.point[0], block.point[1], 0.0], f64::INFINITY, &mut nearest);
            let choice = |rank: usize| nearest.found[rank.min(nearest.found.len() - 1)].1 as usize;
            choices.push(std::array::from_fn::<_, CHOICES, _>(choice));
            members[choice(0)].push(at);
            self.loads[choice(0)] += block.load;
        }

        let mut crowded = VecDeque::from_iter(0..count);
        let mut raises = RAISES_A_ZONE * count;
        while let Some(zone) = crowded.pop_front().filter(|_| raises > 0) {
            if self.loads[zone] <= self.zones[zone].limits.most {
                continue;
            }
            raises -= 1;
            // For each block: how much more its next best zone would cost it, and which that is.
            let offer = |&block: &usize| {
                let cost =
                    |zone: usize| square(self.blocks[block].point, self.centres[zone]) + self.prices[zone];
                let others =
                    choices[block].iter().filter(|&&other| other != zone).map(|&other| (cost(other), other));
                others
                    .min_by(|a, b| a.0.total_cmp(&b.0))
                    .map(|(least, other)| (least - cost(zone), other, block))
            };
            let Some(mut offers) = members[zone].iter().map(offer).collect::<Option<Vec<_>>>() else {
                continue;
            };
            offers.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut raise: f64 = 0.0;
            while self.loads[zone] > self.zones[zone].limits.most
                && let Some((regret, other, block)) = offers.pop()
            {
                // The price goes halfway to where the next block would leave too.
                raise = offers.last().map_or(regret, |next| next.0.midpoint(regret));
                members[other].push(block);
                self.loads[other] += self.blocks[block].load;
                self.loads[zone] -= self.blocks[block].load;
                crowded.push_back(other);
            }
            self.prices[zone] += raise.max(0.0);
            members[zone] = offers.into_iter().map(|(_, _, block)| block).collect();
        }
        members
    }

    /// Moves the centres so often, and ends in the best state on the way.
    fn settle(&mut self, rounds: usize) {
        let mut best: Option<Self> = None;
        for _ in 0..rounds {
            let members = self.clear();
            let blocks = |zone: usize| members[zone].iter().map(|&block| &self.blocks[block]);
            let moved = |zone: usize| {
                mean(blocks(zone).map(|block| (block.point, block.count)))
                    .filter(|_| !self.zones[zone].is_fixed)
            };
            let centres =
                Vec::from_iter((0..members.len()).map(|zone| moved(zone).unwrap_or(self.centres[zone])));
            let distance =
                |zone: usize| blocks(zone).map(|block| block.count * apart(block.point, centres[zone])).sum();
            self.distances = (0..members.len()).map(distance).collect();
            if best.as_ref().is_none_or(|best| self.cost() < best.cost()) {
                best = Some(self.clone());
            }
            self.centres = centres;
            for zone in 0..members.len() {
                // A zone with room lowers its price by what would about fill it, and faster if it is far from full.
                let room =
                    1.0 - (self.loads[zone] as f64 / self.zones[zone].limits.most.max(1) as f64).min(1.0);
                let radius =
                    self.distances[zone] / blocks(zone).map(|block| block.count).sum::<f64>().max(1.0);
                self.prices[zone] =
                    (self.prices[zone] * (1.0 - room * room) - 2.0 * room * radius * radius).max(0.0);
            }
            let lowest = self.prices.iter().copied().fold(f64::MAX, f64::min);
            self.prices.iter_mut().for_each(|price| *price -= lowest);
        }
        if let Some(best) = best {
            *self = best;
        }
    }

    /// The sum of the deliveries' distances, with a penalty for load beyond the limits.
    fn cost(&self) -> f64 {
        let beyond = |(zone, &load): (&Zone, &u64)| {
            load.saturating_sub(zone.limits.most) + zone.limits.least.saturating_sub(load)
        };
        let share = self.zones.iter().zip(&self.loads).map(beyond).sum::<u64>() as f64
            / self.loads.iter().sum::<u64>().max(1) as f64;
        self.distances.iter().sum::<f64>() * (1.0 + PENALTY * share)
    }

    /// A copy in which a light zone has moved to a block that lies far from every centre.
    fn relocated(&self, rng: &mut Rng) -> Self {
        let far = |block: &Block| {
            self.centres.iter().map(|&centre| apart(block.point, centre)).fold(f64::MAX, f64::min)
                * block.count
        };
        let candidates = Vec::from_iter((0..2 * DRAWS).map(|_| &self.blocks[rng.usize(..self.blocks.len())]));
        let place = candidates
            .into_iter()
            .max_by(|a, b| far(a).total_cmp(&far(b)))
            .map_or([0.0; 2], |block| block.point);
        let leaving = (0..DRAWS)
            .map(|_| rng.usize(..self.zones.len()))
            .min_by_key(|&zone| self.loads[zone])
            .unwrap_or(0);
        let mut copy = self.clone();
        let host = (0..self.zones.len())
            .min_by(|&a, &b| square(place, self.centres[a]).total_cmp(&square(place, self.centres[b])));
        (copy.centres[leaving], copy.prices[leaving]) = (place, host.map_or(0.0, |host| self.prices[host]));
        copy
    }
}
