//! The roads that a van can drive on, and the costs of driving. A *junction* is any road node, by its index.

use std::sync::Arc;

use ordered_float::OrderedFloat;
use pathfinding::directed::dijkstra::dijkstra_reach;
use petgraph::Direction;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::elements::{Edge, Roads};
use super::segments::{Foot, Segments};
use crate::geo::{self, Position};

/// A part is left out as an island if it has fewer junctions than this, and under a tenth of the largest part's.
const SMALLEST_TOWN: usize = 1_000;

/// The roads without their islands. In each *part* of them, a way leads from every junction to every other.
pub struct Network {
    pub roads: Arc<Roads>,
    graph: DiGraph<(), f64>,
    /// Each junction's part, or `None` on an island.
    parts: Vec<Option<u32>>,
    segments: Segments,
    /// What a metre costs on average.
    pub cost_of_a_metre: f64,
}

fn graph<'a>(junctions: usize, edges: impl Iterator<Item = &'a Edge>) -> DiGraph<(), f64> {
    let mut graph = DiGraph::with_capacity(junctions, 0);
    for _ in 0..junctions {
        graph.add_node(());
    }
    for edge in edges {
        let [from, to] = edge.ends.map(NodeIndex::from);
        graph.add_edge(from, to, edge.cost);
        if !edge.is_one_way {
            graph.add_edge(to, from, edge.cost);
        }
    }
    graph
}

impl Network {
    /// Returns `None` if no road leads anywhere and back.
    pub fn new(roads: Arc<Roads>) -> Option<Self> {
        let found = kosaraju_scc(&graph(roads.nodes.len(), roads.edges.iter()));
        let fewest = (found.iter().map(Vec::len).max()? / 10).clamp(2, SMALLEST_TOWN);
        let mut parts = vec![None; roads.nodes.len()];
        for (part, junctions) in (0..).zip(found).filter(|(_, junctions)| junctions.len() >= fewest) {
            for junction in junctions {
                parts[junction.index()] = Some(part);
            }
        }
        let is_kept = |edge: &&Edge| {
            let [from, to] = edge.ends.map(|end| parts[end as usize]);
            from.is_some() && from == to
        };
        let kept = || roads.edges.iter().filter(is_kept);
        kept().next()?;
        let (graph, segments) =
            rayon::join(|| graph(roads.nodes.len(), kept()), || Segments::new(&roads, kept()));
        let metres: f64 = kept().map(|edge| roads.line(edge)).map(|[from, to]| geo::distance(from, to)).sum();
        let cost_of_a_metre = kept().map(|edge| edge.cost).sum::<f64>() / metres.max(1.0);
        Some(Self { roads, graph, parts, segments, cost_of_a_metre })
    }

    /// Where a position joins the network, which is at the first of the foot's ends.
    pub fn join(&self, position: Position) -> Foot {
        self.segments.nearest(&self.roads, position).expect("a network has a segment")
    }

    pub fn part(&self, junction: u32) -> Option<u32> {
        self.parts[junction as usize]
    }

    /// The two ends of each road, in each direction that it can be driven in.
    pub fn links(&self) -> impl Iterator<Item = [u32; 2]> {
        self.graph.edge_references().map(|edge| [edge.source(), edge.target()].map(|end| end.index() as u32))
    }

    fn steps(&self, junction: u32, direction: Direction) -> impl Iterator<Item = (u32, OrderedFloat<f64>)> {
        self.graph.edges_directed(junction.into(), direction).map(move |edge| {
            let other = if direction == Direction::Outgoing { edge.target() } else { edge.source() };
            (other.index() as u32, OrderedFloat(*edge.weight()))
        })
    }

    /// Every junction that can be reached from `start`, with its cost, the cheapest first. The search goes only as far
    /// as it is read.
    pub fn costs_from(&self, start: u32) -> impl Iterator<Item = (u32, f64)> {
        dijkstra_reach(&start, |&junction| self.steps(junction, Direction::Outgoing))
            .map(|found| (found.node, found.total_cost.0))
    }

    /// For each junction, the index of the nearest of `starts`. With `both_ways`, one-way streets count as two-way.
    pub fn nearest(&self, starts: &[u32], both_ways: bool) -> Vec<Option<u32>> {
        let mut nearest = vec![None; self.parts.len()];
        for (&start, index) in starts.iter().zip(0..) {
            nearest[start as usize].get_or_insert(index);
        }
        // The search begins at no junction, from which every start costs nothing.
        let next = |&junction: &Option<u32>| {
            let first = if junction.is_none() { starts } else { &[] };
            let first = first.iter().map(|&start| (start, OrderedFloat(0.0)));
            let out = junction.into_iter().flat_map(|junction| self.steps(junction, Direction::Outgoing));
            let back = junction
                .filter(|_| both_ways)
                .into_iter()
                .flat_map(|junction| self.steps(junction, Direction::Incoming));
            first.chain(out).chain(back).map(|(other, cost)| (Some(other), cost))
        };
        for found in dijkstra_reach(&None, next) {
            if let Some((junction, parent)) = found.node.zip(found.parent.flatten()) {
                nearest[junction as usize] = nearest[parent as usize];
            }
        }
        nearest
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_one_way_street_is_driven_round_and_one_that_leads_nowhere_is_left_out() {
        let mut roads = Roads::grid(3, |from, to| to[1] < 2 || from == [0, 1]);
        for edge in roads.edges.iter_mut().filter(|edge| [[0, 1], [3, 6]].contains(&edge.ends)) {
            edge.is_one_way = true;
        }
        let dead_end = roads.nodes[6].position;
        let network = Network::new(Arc::new(roads)).unwrap();
        let cost = |from, to| network.costs_from(from).find(|found| found.0 == to).map(|found| found.1);
        assert_eq!([cost(0, 1), cost(1, 0), cost(0, 6)], [Some(100.0), Some(300.0), None]);
        assert_eq!(network.join(dead_end).ends[0], 3);
    }

    proptest! {
        #![proptest_config(crate::seeded(50))]

        #[test]
        fn no_start_is_cheaper_than_the_nearest(seed: u64, starts in prop::collection::vec(0..36u32, 1..5)) {
            let (mut roads, mut rng) = (Roads::grid(6, |_, _| true), fastrand::Rng::with_seed(seed));
            roads.edges.iter_mut().for_each(|edge| (edge.cost, edge.is_one_way) = (rng.u8(..9).into(), rng.u8(..6) == 0));
            let network = Network::new(Arc::new(roads)).unwrap();
            let nearest = network.nearest(&starts, false);
            let cost = |from, to| network.costs_from(from).find(|found| found.0 == to).map(|found| found.1);
            for junction in 0..36 {
                let least = starts.iter().filter_map(|&start| cost(start, junction)).reduce(f64::min);
                prop_assert_eq!(nearest[junction as usize].and_then(|at| cost(starts[at as usize], junction)), least);
            }
        }
    }
}
