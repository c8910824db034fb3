//! Road nodes, and the segments between them.

use sha2::{Digest, Sha256};

use crate::cypher::Value;
use crate::geo::{Bounds, Position};
use crate::results::picture::RoadMap;

/// Road nodes and the segments between them. Their order depends on the data alone.
#[derive(Default)]
pub struct Roads {
    pub nodes: Vec<RoadNode>,
    pub edges: Vec<Edge>,
    /// Whether any of them is from OpenStreetMap, which asks for its credit.
    pub is_from_osm: bool,
}

#[derive(Clone)]
pub struct RoadNode {
    pub node: i64,
    pub key: Value,
    pub position: Position,
}

/// A straight segment of road.
#[derive(Clone, Copy)]
pub struct Edge {
    /// Indexes into the nodes.
    pub ends: [u32; 2],
    pub cost: f64,
    /// Whether it leads only from its first end to its second.
    pub is_one_way: bool,
}

impl Roads {
    pub fn line(&self, edge: &Edge) -> [Position; 2] {
        edge.ends.map(|end| self.nodes[end as usize].position)
    }

    /// A hash of all that driving on them depends on.
    pub fn digest(&self) -> Vec<u8> {
        let mut hash = Sha256::new();
        for edge in &self.edges {
            let [[west, south], [east, north]] = self.line(edge);
            hash.update(
                [west, south, east, north, edge.cost, edge.is_one_way.into()]
                    .map(f64::to_le_bytes)
                    .as_flattened(),
            );
        }
        hash.finalize().to_vec()
    }

    /// The segments that have an end within `bounds`.
    pub fn map(&self, bounds: Bounds) -> RoadMap {
        let lines = self.edges.iter().map(|edge| self.line(edge));
        let lines = lines.filter(|line| line.iter().any(|&end| bounds.contains(end))).collect();
        RoadMap { lines, is_from_osm: self.is_from_osm }
    }

    /// A grid of streets 100 m apart, in which `has` says whether two neighbouring junctions are joined.
    #[cfg(test)]
    pub fn grid(side: u32, has: impl Fn([u32; 2], [u32; 2]) -> bool) -> Self {
        let degrees = |steps: u32| 1.0 + f64::from(steps) * 100.0 / crate::geo::METRES_PER_DEGREE;
        let mut roads = Self::default();
        for (y, x) in itertools::iproduct!(0..side, 0..side) {
            let node = y * side + x;
            roads.nodes.push(RoadNode { node: node.into(), key: Value::Null, position: [x, y].map(degrees) });
            for [east, north] in [[x + 1, y], [x, y + 1]] {
                if east < side && north < side && has([x, y], [east, north]) {
                    roads.edges.push(Edge {
                        ends: [node, north * side + east],
                        cost: 100.0,
                        is_one_way: false,
                    });
                }
            }
        }
        roads
    }
}
