//! Deals a round of rows to the lanes, so that no node is in two transactions at once. Rows of one key stay in
//! one batch and in their order, which makes the last row win.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::reader::Row;
use crate::cypher::Value;

/// Which of a row's values say what it locks.
#[derive(Clone, Copy)]
pub enum Locks {
    /// The first so many are one node's key.
    Node(usize),
    /// The first so many are the start's key, and the next so many the end's.
    Ends(usize, usize),
}

/// Stages, each with a batch for every lane. A stage may start when the one before it has ended.
pub fn stages(rows: Vec<Row>, locks: Locks, lanes: usize) -> Vec<Vec<Vec<Row>>> {
    let buckets = 2 * lanes;
    let count = if matches!(locks, Locks::Node(_)) { 1 } else { buckets - 1 };
    let mut stages = Vec::from_iter((0..count).map(|_| Vec::from_iter((0..lanes).map(|_| Vec::new()))));
    for row in rows {
        let (stage, lane) = match locks {
            Locks::Node(keys) => (0, bucket(&row.values[..keys], lanes)),
            Locks::Ends(start, end) => meeting(
                bucket(&row.values[..start], buckets),
                bucket(&row.values[start..start + end], buckets),
                buckets,
            ),
        };
        stages[stage][lane].push(row);
    }
    stages
}

/// The stage and lane in which two buckets meet, as players do in a round-robin tournament: the last one sits
/// still, and the others move round it. A bucket meets itself when it meets the last.
fn meeting(one: usize, other: usize, buckets: usize) -> (usize, usize) {
    let (low, high, circle) = (one.min(other), one.max(other), buckets - 1);
    if high == circle || low == high {
        return (low % circle, 0);
    }
    let stage = (low + high) * (buckets / 2) % circle;
    let away = (low + circle - stage) % circle;
    (stage, away.min(circle - away))
}

fn bucket(key: &[Value], buckets: usize) -> usize {
    let mut hasher = DefaultHasher::new();
    hash_key(key, &mut hasher);
    (hasher.finish() % buckets as u64) as usize
}

/// Keys that Neo4j takes for one get the same hash.
pub fn hash_key(key: &[Value], hasher: &mut impl Hasher) {
    for value in key {
        match value {
            Value::Text(text) => text.hash(hasher),
            Value::Integer(number) => number.hash(hasher),
            // Adding zero makes -0.0 and 0.0 one key, as they are to Neo4j.
            Value::Float(number) => (number + 0.0).to_bits().hash(hasher),
            other => other.to_string().hash(hasher),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn no_node_is_in_two_lanes_of_a_stage_and_a_key_keeps_its_order(
            pairs in prop::collection::vec((0..30i64, 0..30i64), 0..300),
            lanes in 1..=16usize,
            are_nodes: bool,
        ) {
            let row = |(line, &(start, end)): (u64, &(i64, i64))| {
                Row { line, values: vec![start.into(), if are_nodes { start } else { end }.into()], written: String::new() }
            };
            let locks = if are_nodes { Locks::Node(1) } else { Locks::Ends(1, 1) };
            let (mut last_lines, mut dealt) = (HashMap::new(), 0);
            for stage in stages((1..).zip(&pairs).map(row).collect(), locks, lanes) {
                let mut holders = HashMap::new();
                for (lane, row) in stage.iter().enumerate().flat_map(|(lane, rows)| rows.iter().map(move |row| (lane, row))) {
                    for node in &row.values {
                        prop_assert_eq!(*holders.entry(node.to_string()).or_insert(lane), lane);
                    }
                    let key = Value::List(row.values.clone()).to_string();
                    prop_assert!(last_lines.insert(key, row.line) < Some(row.line));
                    dealt += 1;
                }
            }
            prop_assert_eq!(dealt, pairs.len());
        }
    }
}
