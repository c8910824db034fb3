//! Chooses some of the candidate depots, so that the ways to the deliveries are shortest: the p-median problem.
//!
//! The method is Hansen and Mladenović's variable neighbourhood search. It swaps an open depot for a closed one while that
//! gains, then shakes the choice by ever more random swaps, and descends again. One pass over the places prices every swap
//! that opens a given depot, as in Whitaker's fast interchange.

use fastrand::Rng;

/// About how many ways the shakes may look at in all, and the bounds on their number.
const EFFORT: usize = 1_000_000_000;
const SHAKES: [usize; 2] = [10, 1_500];
const HARDEST_SHAKE: usize = 12;
/// A depot that is open already gives way only to one that saves this share of all ways.
const WORTH_A_MOVE: f64 = 0.01;

pub struct Problem {
    /// For each candidate, the way to each place times the deliveries there.
    pub ways: Vec<Vec<f32>>,
    pub required: Vec<bool>,
    /// Each candidate's capacity for each kind of load.
    pub capacities: Vec<Vec<f64>>,
    /// The total of each kind, which the open depots must hold.
    pub loads: Vec<f64>,
}

#[derive(Clone)]
struct Choice<'a> {
    problem: &'a Problem,
    open: Vec<usize>,
    /// For each place, its nearest and its next nearest depot: the way, and the index into `open`.
    nearest: Vec<[(f32, usize); 2]>,
}

impl Problem {
    /// Returns `count` depots, each with what it saves: by how much the ways would grow if it closed. `stored` are those
    /// that are open now. Returns `None` if the largest ones cannot hold the load.
    pub fn choose(&self, count: usize, stored: &[usize], seed: u64) -> Option<Vec<(usize, f64)>> {
        let has_required = (0..self.ways.len()).all(|depot| !self.required[depot] || stored.contains(&depot));
        if stored.len() == count && has_required && self.holds(stored.iter().copied()) {
            let mut choice = Choice::new(self, stored.to_vec());
            choice.descend(WORTH_A_MOVE);
            return Some(choice.savings());
        }
        let mut best = Choice::new(self, self.largest(count)?);
        best.descend(0.0);
        let shakes = (EFFORT / (3 * self.ways.len() * best.nearest.len())).clamp(SHAKES[0], SHAKES[1]);
        let (mut rng, mut hardness) = (Rng::with_seed(seed), 0);
        for _ in 0..shakes / 2 {
            hardness = hardness % HARDEST_SHAKE.min(count) + 1;
            let tried = |mut rng: Rng| best.shaken(hardness, &mut rng);
            let (one, other) = (rng.fork(), rng.fork());
            for shaken in <[_; 2]>::from(rayon::join(|| tried(one), || tried(other))) {
                if shaken.cost() < best.cost() {
                    hardness = 0;
                }
                // An equal choice is taken too, to get across a plateau.
                if shaken.cost() <= best.cost() {
                    best = shaken;
                }
            }
        }
        Some(best.savings())
    }

    fn holds(&self, open: impl Iterator<Item = usize> + Clone) -> bool {
        let capacity = |kind: usize| open.clone().map(|depot| self.capacities[depot][kind]).sum::<f64>();
        (0..self.loads.len()).all(|kind| capacity(kind) >= self.loads[kind] * (1.0 - 1e-12))
    }

    /// The required depots, and those that hold the greatest share of the load.
    fn largest(&self, count: usize) -> Option<Vec<usize>> {
        let share = |depot: usize| {
            self.capacities[depot]
                .iter()
                .zip(&self.loads)
                .map(|(own, all)| own / all)
                .fold(f64::MAX, f64::min)
        };
        let mut open: Vec<_> = (0..self.ways.len()).collect();
        open.sort_by(|&a, &b| self.required[b].cmp(&self.required[a]).then(share(b).total_cmp(&share(a))));
        open.truncate(count);
        self.holds(open.iter().copied()).then_some(open)
    }
}

impl<'a> Choice<'a> {
    fn new(problem: &'a Problem, open: Vec<usize>) -> Self {
        let mut choice = Self { problem, open, nearest: Vec::new() };
        choice.nearest = (0..problem.ways[0].len()).map(|place| choice.two_nearest(place)).collect();
        choice
    }

    fn two_nearest(&self, place: usize) -> [(f32, usize); 2] {
        let ways = self.open.iter().map(|&depot| self.problem.ways[depot][place]).zip(0..);
        ways.fold([(f32::INFINITY, 0); 2], with)
    }

    fn cost(&self) -> f64 {
        self.nearest.iter().map(|[(way, _), _]| f64::from(*way)).sum()
    }

    fn can_swap(&self, slot: usize, depot: usize) -> bool {
        let swapped = self.open.iter().enumerate().map(|(at, &open)| if at == slot { depot } else { open });
        !self.problem.required[self.open[slot]] && self.problem.holds(swapped)
    }

    fn swap(&mut self, slot: usize, depot: usize) {
        self.open[slot] = depot;
        for (place, &way) in self.problem.ways[depot].iter().enumerate() {
            let two = self.nearest[place];
            self.nearest[place] = if two.iter().any(|own| own.1 == slot) {
                self.two_nearest(place)
            } else {
                with(two, (way, slot))
            };
        }
    }

    /// Swaps until no swap saves more than this share of the ways.
    fn descend(&mut self, least: f64) {
        let (candidates, mut losses) = (self.problem.ways.len(), vec![0.0; self.open.len()]);
        // The margin keeps rounding errors from passing for a gain.
        let (least, mut tried_in_vain) = ((least + 1e-7) * self.cost(), 0);
        for depot in (0..candidates).cycle() {
            tried_in_vain += 1;
            if tried_in_vain > candidates {
                return;
            }
            if self.open.contains(&depot) {
                continue;
            }
            let mut gain = 0.0;
            losses.fill(0.0);
            for (&way, &[(first, slot), (second, _)]) in self.problem.ways[depot].iter().zip(&self.nearest) {
                if way < first {
                    gain += f64::from(first - way);
                } else {
                    losses[slot] += f64::from(way.min(second) - first);
                }
            }
            let gaining =
                (0..losses.len()).filter(|&slot| gain - losses[slot] > least && self.can_swap(slot, depot));
            if let Some(slot) = gaining.min_by(|&a, &b| losses[a].total_cmp(&losses[b])) {
                self.swap(slot, depot);
                tried_in_vain = 0;
            }
        }
    }

    fn shaken(&self, swaps: usize, rng: &mut Rng) -> Self {
        let mut shaken = self.clone();
        for _ in 0..swaps {
            let (slot, depot) = (rng.usize(..self.open.len()), rng.usize(..self.problem.ways.len()));
            if !shaken.open.contains(&depot) && shaken.can_swap(slot, depot) {
                shaken.swap(slot, depot);
            }
        }
        shaken.descend(0.0);
        shaken
    }

    fn savings(&self) -> Vec<(usize, f64)> {
        let mut savings: Vec<_> = self.open.iter().map(|&depot| (depot, 0.0)).collect();
        for &[(first, slot), (second, _)] in &self.nearest {
            savings[slot].1 += f64::from(second - first);
        }
        savings.sort_by_key(|(depot, _)| *depot);
        savings
    }
}

/// The two nearest of two depots and a third.
fn with([first, second]: [(f32, usize); 2], third: (f32, usize)) -> [(f32, usize); 2] {
    if third.0 < first.0 {
        [third, first]
    } else if third.0 < second.0 {
        [first, third]
    } else {
        [first, second]
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_open_depot_gives_way_only_to_a_clearly_better_one() {
        let choose = |way: f32| {
            let ways = vec![vec![0.0, 900.0], vec![50.0, 1000.0], vec![900.0, 100.0], vec![900.0, way]];
            let problem =
                Problem { ways, required: vec![false; 4], capacities: vec![vec![2.0]; 4], loads: vec![2.0] };
            problem.choose(2, &[0, 2], 1).unwrap()
        };
        assert_eq!([choose(99.5), choose(90.0)], [[(0, 900.0), (2, 800.0)], [(0, 900.0), (3, 810.0)]]);
    }

    proptest! {
        #![proptest_config(crate::seeded(12))]

        #[test]
        fn a_small_problem_gets_the_best_choice_that_holds_the_load(seed: u64, count in 1..5usize) {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let problem = Problem {
                ways: (0..8).map(|_| (0..12).map(|_| rng.u8(..).into()).collect()).collect(),
                required: (0..8).map(|depot| depot == 3 && count > 1).collect(),
                capacities: (0..8).map(|_| vec![rng.u8(3..9).into()]).collect(),
                loads: vec![6.0 * count as f64],
            };
            let is_allowed = |open: &Vec<usize>| problem.holds(open.iter().copied()) && (count == 1 || open.contains(&3));
            let cost = |open: Vec<usize>| Choice::new(&problem, open).cost();
            let best = (0..8).combinations(count).filter(is_allowed).map(cost).reduce(f64::min);
            let chosen = problem.choose(count, &[], 1).map(|open| open.into_iter().map(|(depot, _)| depot).collect());
            prop_assert_eq!(chosen.filter(is_allowed).map(cost), best);
        }
    }
}
