//! Generated road networks.

use serde_json::json;

use super::{Place, Server};

impl Server {
    /// Stores road nodes whose ids count from 0, and a two-way `kind` with its length for each pair of `ends`.
    pub fn add_roads(&self, label: &str, kind: &str, nodes: &[Place], ends: &[[usize; 2]]) {
        self.query(&format!("CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE"));
        self.add_from(label, "anyone", 0, nodes);
        let linking = format!(
            "UNWIND $ends AS ends MATCH (a:{label} {{id: ends[0]}}), (b:{label} {{id: ends[1]}})
             CREATE (a)-[:{kind} {{metres: point.distance(a.location, b.location)}}]->(b)"
        );
        for batch in ends.chunks(10_000) {
            self.query_with(&linking, json!({ "ends": batch }));
        }
    }
}

/// The segments of a square grid whose nodes are numbered row by row. `has` says whether a node is joined to the one north of it.
pub fn grid_of_streets(side: usize, has: impl Fn(usize, usize) -> bool) -> Vec<[usize; 2]> {
    let east = (0..side * side).filter(|node| node % side + 1 < side).map(|node| [node, node + 1]);
    let north =
        (0..side * (side - 1)).filter(|node| has(node % side, node / side)).map(|node| [node, node + side]);
    east.chain(north).collect()
}
