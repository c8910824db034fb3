//! Decides which of a group's values and labels the surviving node ends up with. It needs no database.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::cypher::{Parameters, Value};

/// One node of a group of duplicates, with its id and all that it stores.
pub struct DuplicateNode {
    pub node: i64,
    pub labels: Vec<String>,
    pub properties: Parameters,
}

/// The plan for one group. The *survivor* is the node that stays, and the *losers* are deleted. The survivor
/// keeps its own values, and takes the properties and labels that only losers have.
#[derive(Serialize)]
pub struct Merge {
    pub key: Value,
    pub survivor: i64,
    pub losers: Vec<i64>,
    /// For each property that the survivor lacks, the first loser that has it.
    #[serde(skip)]
    fills: BTreeMap<String, i64>,
    /// The losers' labels that the survivor lacks.
    #[serde(skip)]
    labels: BTreeSet<String>,
    pub discarded: Vec<Discarded>,
}

/// A loser's value that is lost, because the survivor keeps a different one.
#[derive(Clone, Serialize)]
pub struct Discarded {
    pub node: i64,
    pub property: String,
    pub value: Value,
    pub kept: Value,
}

impl Merge {
    /// Plans the merge of one group. `members` must not be empty, and must have the survivor first.
    pub fn of(key: Value, members: &[DuplicateNode]) -> Self {
        let (survivor, losers) = (&members[0], &members[1..]);
        let mut kept = BTreeMap::from_iter(&survivor.properties);
        let mut fills = BTreeMap::new();
        let mut discarded = Vec::new();
        for DuplicateNode { node, properties, .. } in losers {
            for (property, value) in properties {
                let kept = *kept.entry(property).or_insert_with(|| {
                    fills.insert(property.clone(), *node);
                    value
                });
                // The values are compared as text too, so that NaN equals itself.
                if kept != value && kept.to_string() != value.to_string() {
                    discarded.push(Discarded {
                        node: *node,
                        property: property.clone(),
                        value: value.clone(),
                        kept: kept.clone(),
                    });
                }
            }
        }
        let labels =
            losers.iter().flat_map(|loser| &loser.labels).filter(|label| !survivor.labels.contains(label));
        Self {
            key,
            survivor: survivor.node,
            losers: losers.iter().map(|loser| loser.node).collect(),
            fills,
            labels: labels.cloned().collect(),
            discarded,
        }
    }

    /// This merge as an element of `$merges` in merge.cypher.
    pub fn parameter(&self) -> Value {
        let fill = |(property, &node): (&String, &i64)| Value::List(vec![property.into(), node.into()]);
        Value::map([
            ("survivor", self.survivor.into()),
            ("losers", self.losers.iter().copied().collect()),
            ("fills", self.fills.iter().map(fill).collect()),
            ("labels", self.labels.iter().collect()),
        ])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn every_value_is_kept_or_logged(nodes in prop::collection::vec(prop::collection::btree_map("[a-d]", 0..3i64, 0..4), 2..6)) {
            let member = |(node, values): (i64, &BTreeMap<String, i64>)| DuplicateNode {
                node,
                labels: Vec::new(),
                properties: values.iter().map(|(name, &value)| (name.clone(), value.into())).collect(),
            };
            let merge = Merge::of(Value::Null, &(0..).zip(&nodes).map(member).collect::<Vec<_>>());
            for (node, values) in (0..).zip(&nodes) {
                for (name, value) in values {
                    let first = nodes.iter().position(|values| values.contains_key(name)).unwrap();
                    prop_assert_eq!(merge.fills.get(name).copied().unwrap_or(0), first as i64);
                    let is_logged = merge.discarded.iter().any(|lost| lost.node == node && lost.property == *name);
                    prop_assert_eq!(is_logged, nodes[first][name] != *value);
                }
            }
        }
    }
}
