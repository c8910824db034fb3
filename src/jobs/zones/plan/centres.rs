//! Places the zones' centres by k-means under a capacity. Each zone has a *price*, which is added to the
//! squared distance to its centre, and which rises until enough sites prefer another zone. So the zones are
//! convex, as those of plain k-means are.
//!
//! A *round* adjusts the prices and then moves the centres. A *trial* moves one light zone to a badly served
//! place, and is kept if it lowers the cost after some rounds.

use std::collections::VecDeque;

use fastrand::Rng;
use rayon::prelude::*;

use super::draft::{DraftZone, Ground, PlanePoint, apart, mean, squared_distance, widest_axis};
use crate::geo::{Nearest, Tree};

/// About how many blocks are made for each zone.
const BLOCKS_A_ZONE: u64 = 24;
/// About how many blocks are made in all, however few zones there are.
const FEWEST_BLOCKS: u64 = 1_000;
/// How many of its cheapest zones a block chooses among during one round.
const CHOICES: usize = 6;
/// How often a zone may raise its price during one round, on average.
const RAISES_A_ZONE: usize = 12;
/// How many rounds run before the trials, and again after them.
const ROUNDS: usize = 25;
/// How many rounds run in each trial.
const ROUNDS_OF_A_TRIAL: usize = 12;
/// The cap on the number of trials times the number of zones, since each trial takes time for every zone.
const MOST_TRIED: usize = 1_200;
/// A trial moves the lightest of this many random zones to the worst served of twice as many random blocks.
const DRAWS: usize = 3;
/// Each percent of the load that lies beyond the zones' limits adds this many percent to the cost.
const PENALTY: f64 = 10.0;

/// A *block* is a set of neighbouring sites that k-means treats as one point, to save time.
struct Block {
    point: PlanePoint,
    load: u64,
    /// How many deliveries it has.
    count: f64,
}

/// One state of the search: each zone's centre and price, and what its blocks add up to.
#[derive(Clone)]
struct PricedCentres<'a> {
    blocks: &'a [Block],
    zones: &'a [DraftZone],
    centres: Vec<PlanePoint>,
    prices: Vec<f64>,
    /// The total load of each zone's blocks.
    loads: Vec<u64>,
    /// For each zone, the sum of its deliveries' distances to its centre.
    distances: Vec<f64>,
}

/// Where a block would go if it left its zone.
struct Alternative {
    block: usize,
    /// The next cheapest zone for the block.
    zone: usize,
    /// How much more that zone would cost the block than its own.
    extra_cost: f64,
}

/// Returns a zone for each of `sites`, and sets the centres of the `zones` that have no depot. The loads come
/// near to the capacities, but may still exceed them.
pub fn assign(ground: &Ground, sites: &[u32], zones: &mut [DraftZone], seed: u64) -> Vec<u32> {
    let total: u64 = sites.iter().map(|&site| ground.loads[site as usize]).sum();
    let mut blocks = Vec::new();
    let heaviest = total / (BLOCKS_A_ZONE * zones.len() as u64).max(FEWEST_BLOCKS);
    gather(ground, sites.to_vec(), heaviest, &mut blocks);

    let are_free = !zones[0].is_fixed;
    let mut centres: Vec<_> = zones.iter().map(|zone| zone.centre).collect();
    if are_free {
        centres.clear();
        spread(&mut Vec::from_iter(&blocks), zones.len(), &mut centres);
    }
    let count = zones.len();
    let mut state = PricedCentres {
        blocks: &blocks,
        zones,
        centres,
        prices: vec![0.0; count],
        loads: Vec::new(),
        distances: Vec::new(),
    };
    state.settle(ROUNDS);
    let trials = if are_free && count > 1 { (MOST_TRIED / count).min(4 * count) } else { 0 };
    let mut rng = Rng::with_seed(seed);
    for _ in 0..trials / 2 {
        let (mut one, mut other) = (state.relocated(&mut rng), state.relocated(&mut rng));
        rayon::join(|| one.settle(ROUNDS_OF_A_TRIAL), || other.settle(ROUNDS_OF_A_TRIAL));
        for tried in [one, other] {
            if tried.cost() < state.cost() {
                state = tried;
            }
        }
    }
    state.settle(ROUNDS);

    let tree = state.tree();
    let centres = state.centres;
    for (zone, centre) in zones.iter_mut().zip(centres) {
        zone.centre = centre;
    }
    let cheapest = |nearest: &mut Nearest, &site: &u32| {
        let [east, north] = ground.points[site as usize];
        tree.search(&[east, north, 0.0], f64::INFINITY, nearest);
        nearest.found[0].1
    };
    sites.par_iter().map_init(|| Nearest::new(1), cheapest).collect()
}

/// Divides `sites` into `blocks`, by halving until no block of several sites is heavier than `heaviest`.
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

/// Adds `count` starting centres to `centres`: those of parts of about equal load, found by repeated cutting
/// in two.
fn spread(blocks: &mut [&Block], count: usize, centres: &mut Vec<PlanePoint>) {
    if count == 1 || blocks.len() == 1 {
        let centre = mean(blocks.iter().map(|block| (block.point, block.count))).unwrap_or_default();
        centres.extend(std::iter::repeat_n(centre, count));
        return;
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

impl PricedCentres<'_> {
    /// Builds a search tree of the centres, each with the square root of its price as a third coordinate. The
    /// cheapest zone for a point at height 0 is then the nearest one in the tree.
    fn tree(&self) -> Tree {
        let raised = self
            .centres
            .iter()
            .zip(&self.prices)
            .flat_map(|(&[east, north], price)| [east, north, price.sqrt()]);
        Tree::new(&Vec::from_iter(raised), 3)
    }

    /// Raises prices until every zone is within its capacity, or the allowed raises are used up. Returns each
    /// zone's blocks.
    fn raise_prices(&mut self) -> Vec<Vec<usize>> {
        let tree = self.tree();
        let mut nearest = Nearest::new(CHOICES);
        let count = self.zones.len();
        let mut members = vec![Vec::new(); count];
        let mut choices = Vec::with_capacity(self.blocks.len());
        self.loads = vec![0; count];
        for (at, block) in self.blocks.iter().enumerate() {
            tree.search(&[block.point[0], block.point[1], 0.0], f64::INFINITY, &mut nearest);
            let choice = |rank: usize| nearest.found[rank.min(nearest.found.len() - 1)].1 as usize;
            choices.push(std::array::from_fn::<_, CHOICES, _>(choice));
            members[choice(0)].push(at);
            self.loads[choice(0)] += block.load;
        }

        let mut crowded: VecDeque<_> = (0..count).collect();
        let mut raises = RAISES_A_ZONE * count;
        while raises > 0
            && let Some(zone) = crowded.pop_front()
        {
            if self.loads[zone] <= self.zones[zone].limits.most {
                continue;
            }
            raises -= 1;
            let alternative = |&block: &usize| {
                let cost = |zone: usize| {
                    squared_distance(self.blocks[block].point, self.centres[zone]) + self.prices[zone]
                };
                let others =
                    choices[block].iter().filter(|&&other| other != zone).map(|&other| (cost(other), other));
                others.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(least, other)| Alternative {
                    block,
                    zone: other,
                    extra_cost: least - cost(zone),
                })
            };
            let Some(mut alternatives) = members[zone].iter().map(alternative).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            alternatives.sort_by(|a, b| b.extra_cost.total_cmp(&a.extra_cost));
            let mut raise: f64 = 0.0;
            while self.loads[zone] > self.zones[zone].limits.most
                && let Some(Alternative { block, zone: other, extra_cost }) = alternatives.pop()
            {
                // The price goes halfway to where the next block would leave too.
                raise = alternatives.last().map_or(extra_cost, |next| next.extra_cost.midpoint(extra_cost));
                members[other].push(block);
                self.loads[other] += self.blocks[block].load;
                self.loads[zone] -= self.blocks[block].load;
                crowded.push_back(other);
            }
            self.prices[zone] += raise.max(0.0);
            members[zone] = alternatives.into_iter().map(|staying| staying.block).collect();
        }
        members
    }

    /// Runs this many rounds, and ends in the state of the lowest cost among them.
    fn settle(&mut self, rounds: usize) {
        let mut best: Option<Self> = None;
        for _ in 0..rounds {
            let members = self.raise_prices();
            let blocks = |zone: usize| members[zone].iter().map(|&block| &self.blocks[block]);
            let moved = |zone: usize| {
                if self.zones[zone].is_fixed {
                    return None;
                }
                mean(blocks(zone).map(|block| (block.point, block.count)))
            };
            let centres: Vec<_> =
                (0..members.len()).map(|zone| moved(zone).unwrap_or(self.centres[zone])).collect();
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
            for price in &mut self.prices {
                *price -= lowest;
            }
        }
        if let Some(best) = best {
            *self = best;
        }
    }

    /// The sum of the deliveries' distances, with a penalty for load beyond the limits.
    fn cost(&self) -> f64 {
        let beyond = |(zone, &load): (&DraftZone, &u64)| {
            load.saturating_sub(zone.limits.most) + zone.limits.least.saturating_sub(load)
        };
        let share = self.zones.iter().zip(&self.loads).map(beyond).sum::<u64>() as f64
            / self.loads.iter().sum::<u64>().max(1) as f64;
        self.distances.iter().sum::<f64>() * (1.0 + PENALTY * share)
    }

    /// Starts a trial: returns a copy in which a light zone has moved to a block that lies far from every
    /// centre.
    fn relocated(&self, rng: &mut Rng) -> Self {
        let far = |block: &Block| {
            self.centres.iter().map(|&centre| apart(block.point, centre)).fold(f64::MAX, f64::min)
                * block.count
        };
        let candidates: Vec<_> =
            (0..2 * DRAWS).map(|_| &self.blocks[rng.usize(..self.blocks.len())]).collect();
        let place = candidates
            .into_iter()
            .max_by(|a, b| far(a).total_cmp(&far(b)))
            .map_or([0.0; 2], |block| block.point);
        let leaving = (0..DRAWS)
            .map(|_| rng.usize(..self.zones.len()))
            .min_by_key(|&zone| self.loads[zone])
            .unwrap_or(0);
        let mut copy = self.clone();
        let host = (0..self.zones.len()).min_by(|&a, &b| {
            squared_distance(place, self.centres[a]).total_cmp(&squared_distance(place, self.centres[b]))
        });
        copy.centres[leaving] = place;
        copy.prices[leaving] = host.map_or(0.0, |host| self.prices[host]);
        copy
    }
}
