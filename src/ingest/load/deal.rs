//! Deals a round of rows to the lanes, so that no node is in two transactions at once. A round is as many
//! rows as are read and dealt together. Rows of one key stay in one batch and in their order, which makes the
//! last row win.

use super::keys;
use super::reader::MappedRow;
use crate::cypher::Value;

/// Which of a row's values identify the nodes that writing it locks.
#[derive(Clone, Copy)]
pub enum Locks {
    /// The row is a node, whose key is this many values at the start of the row.
    Node(usize),
    /// The row is a relationship. It begins with `start` values for the key of its start node, followed by
    /// `end` values for the key of its end node.
    Ends { start: usize, end: usize },
}

/// Divides the rows into stages, each with one batch for every lane. A stage may start when the one before it
/// has ended.
pub fn stages(rows: Vec<MappedRow>, locks: Locks, lanes: usize) -> Vec<Vec<Vec<MappedRow>>> {
    let buckets = 2 * lanes;
    let count = if matches!(locks, Locks::Node(_)) { 1 } else { buckets - 1 };
    let mut stages: Vec<_> = (0..count).map(|_| (0..lanes).map(|_| Vec::new()).collect::<Vec<_>>()).collect();
    for row in rows {
        let (stage, lane) = match locks {
            Locks::Node(keys) => (0, bucket(&row.values[..keys], lanes)),
            Locks::Ends { start, end } => meeting(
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
    let (low, high) = (one.min(other), one.max(other));
    let circle = buckets - 1;
    if high == circle || low == high {
        return (low % circle, 0);
    }
    let stage = (low + high) * (buckets / 2) % circle;
    let away = (low + circle - stage) % circle;
    (stage, away.min(circle - away))
}

fn bucket(key: &[Value], buckets: usize) -> usize {
    (keys::hash(key) % buckets as u64) as usize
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
                MappedRow { place: crate::formats::Place { line, ..Default::default() }, values: vec![start.into(), if are_nodes { start } else { end }.into()], written: String::new() }
            };
            let locks = if are_nodes { Locks::Node(1) } else { Locks::Ends { start: 1, end: 1 } };
            let (mut last_lines, mut dealt) = (HashMap::new(), 0);
            for stage in stages((1..).zip(&pairs).map(row).collect(), locks, lanes) {
                let mut holders = HashMap::new();
                for (lane, row) in stage.iter().enumerate().flat_map(|(lane, rows)| rows.iter().map(move |row| (lane, row))) {
                    for node in &row.values {
                        prop_assert_eq!(*holders.entry(node.to_string()).or_insert(lane), lane);
                    }
                    let key = Value::List(row.values.clone()).to_string();
                    prop_assert!(last_lines.insert(key, row.place.line) < Some(row.place.line));
                    dealt += 1;
                }
            }
            prop_assert_eq!(dealt, pairs.len());
        }
    }
}
