//! The results of a user's job as rows: for a file, for a test, and for comparing trials.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use crate::cypher::{Parameters, Value};
use crate::results::packed::{self, fingerprint};
use crate::results::{Comparable, Delta, Item, Kind, Rows, Table};

/// The deltas of the user's nodes, each with its title if there are several.
fn titled(deltas: &[Delta]) -> Vec<(&Delta, Option<String>)> {
    let shown: Vec<_> = deltas.iter().filter(|delta| !delta.shape.is_groups()).collect();
    shown.iter().map(|&delta| (delta, (shown.len() > 1).then(|| delta.shape.title()))).collect()
}

/// The values that an item has after the run, by the names of their properties.
fn properties(delta: &Delta, item: &Item) -> Parameters {
    delta.shape.fields(delta.value(item.after))
}

/// A row for each node or pair that has a result. With several results, the column `result` says which. A property
/// that is itself called `key` keeps its name, and the node's key becomes `node_key`.
pub fn table(deltas: &[Delta]) -> Table {
    let titled = titled(deltas);
    let with_result = |delta: &'_ Delta| {
        delta.items.iter().copied().filter(|item| delta.is_result(item.after)).collect_vec()
    };
    let names = |delta: &Delta| match delta.shape.link() {
        Some(_) => {
            let names: BTreeSet<_> =
                with_result(delta).iter().flat_map(|item| properties(delta, item).into_keys()).collect();
            names.into_iter().collect()
        }
        None => delta.shape.properties(),
    };
    let names: Vec<String> = titled.iter().flat_map(|(delta, _)| names(delta)).unique().collect();
    let free = |name: &str| {
        if names.iter().any(|taken| taken == name) { format!("node_{name}") } else { name.into() }
    };
    let has_pairs = titled.iter().any(|(delta, _)| delta.shape.link().is_some());
    let own = [
        Some(free("key")),
        (titled.len() > 1).then(|| free("result")),
        has_pairs.then(|| "other_key".into()),
    ];
    let mut table = Table::new(own.into_iter().flatten().chain(names.iter().cloned()));
    for (delta, title) in &titled {
        for item in with_result(delta) {
            let ((key, other_key), mut values) = (delta.keys(&item), properties(delta, &item));
            let own = [Some(key), title.as_ref().map(Value::from), has_pairs.then_some(other_key)];
            table.push(own.into_iter().flatten().chain(names.iter().map(|name| values.remove(name).into())));
        }
    }
    table
}

/// The rows as a test gets them. A column of the result that has one of the other names keeps that name.
pub fn rows(deltas: &[Delta]) -> Rows<'_> {
    Box::new(titled(deltas).into_iter().flat_map(|(delta, title)| {
        delta.items.iter().filter(|item| item.after.is_some()).map(move |item| {
            let (key, other_key) = delta.keys(item);
            let mut row = vec![("node", item.node.into()), ("key", key)];
            row.extend(title.as_ref().map(|title| ("result", title.into())));
            match delta.shape.kind {
                Kind::Relationships { .. } => {
                    row.extend([("other", item.other.into()), ("other_key", other_key)])
                }
                Kind::Members { .. } => row.push(("community", delta.value(item.after))),
                _ => {}
            }
            let row = row.into_iter().map(|(name, value)| (name.to_owned(), value));
            Value::Map(row.chain(properties(delta, item)).collect())
        })
    }))
}

/// As much of the results as a sweep needs to compare them.
pub fn comparable(deltas: &[Delta]) -> Comparable {
    let titled = titled(deltas);
    let items = titled.iter().enumerate().flat_map(|(number, &(delta, _))| {
        let with_result = delta.items.iter().filter(|item| delta.is_result(item.after));
        with_result.filter_map(move |item| Some((number, item, delta.bytes(item.after?))))
    });
    let are_members = titled.iter().all(|(delta, _)| matches!(delta.shape.kind, Kind::Members { .. }));
    if are_members && titled.iter().map(|(delta, _)| delta.shape.properties()).all_equal() {
        let mut groups = HashMap::new();
        let member = |(_, item, id): (usize, &Item, _)| {
            let next = groups.len() as u32;
            (item.node, *groups.entry(id).or_insert(next))
        };
        let members = items.map(member).collect();
        let held = titled
            .iter()
            .flat_map(|&(delta, _)| delta.items.iter().filter_map(|item| Some(delta.bytes(item.before?))));
        let kept = held.dedup().filter_map(|id| Some((*groups.get(id)?, packed::unpack(id).plain())));
        return Comparable::Communities(members, kept.collect());
    }
    let row = |(number, item, value): (usize, &Item, &[u8])| {
        (fingerprint((number, item.node, item.other)), fingerprint(value))
    };
    Comparable::Rows(items.map(row).collect())
}
