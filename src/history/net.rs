//! The net change between two results of a region, whatever happened in between.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::sheet::{Difference, Sheet, Sheets};
use crate::cypher::Value;
use crate::geo::Position;
use crate::results::change::Change;
use crate::results::communities::{self, Now};
use crate::results::packed::{self, NULL};
use crate::results::{Kind, Shape};

/// How one result differs.
#[derive(Serialize)]
pub struct Net {
    pub result: String,
    /// How many nodes or pairs have got a result, have lost it, or have another.
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
    /// The first of them, in the order of their keys.
    pub rows: Vec<NetRow>,
}

/// One node's or pair's values, as people read them.
#[derive(Serialize)]
pub struct NetRow {
    pub key: Value,
    pub before: Value,
    pub after: Value,
}

impl NetRow {
    pub(super) fn of(shape: &Shape, row: &Difference) -> Self {
        let value = |bytes: Option<&[u8]>| match (&shape.kind, packed::unpack(bytes.unwrap_or(NULL))) {
            (Kind::Properties(names), Value::List(values)) => {
                Value::map(names.iter().map(String::as_str).zip(values))
            }
            (Kind::Nearest { .. }, Value::List(link)) => {
                Value::map(["other_key", "metres", "foot", "further_key"].into_iter().zip(link))
            }
            (_, value) => value,
        };
        Self { key: packed::unpack(row.name), before: value(row.before), after: value(row.after) }
    }
}

fn sheet<'a>(sheets: &'a Sheets, shape: &Shape) -> &'a Sheet {
    sheets.get(&shape.sheet_name()).unwrap_or(Sheet::EMPTY)
}

/// Compares each result of the user's nodes, and lists up to `most_rows` rows of each.
pub fn results(shapes: &[Shape], before: &Sheets, after: &Sheets, most_rows: usize) -> Vec<Net> {
    let compare = |shape: &Shape| {
        let mut net = Net { result: shape.title(), added: 0, removed: 0, changed: 0, rows: Vec::new() };
        for row in sheet(before, shape).differences(sheet(after, shape)) {
            match [row.before, row.after].map(|value| value.unwrap_or(NULL) != NULL) {
                [false, false] => continue,
                [false, true] => net.added += 1,
                [true, false] => net.removed += 1,
                [true, true] => net.changed += 1,
            }
            if net.rows.len() < most_rows {
                net.rows.push(NetRow::of(shape, &row));
            }
        }
        net
    };
    shapes.iter().filter(|shape| !shape.is_groups()).map(compare).collect()
}

/// Lists the groups that have come, gone, split, merged, or grown or shrunk by more than chance.
pub fn news(shapes: &[Shape], before: &Sheets, after: &Sheets) -> Vec<Change> {
    let members = shapes.iter().filter(|shape| matches!(shape.kind, Kind::Members { .. }));
    // How many members went from each group, or from none, to each.
    let mut moves: HashMap<[Option<&[u8]>; 2], u64> = HashMap::new();
    for shape in members {
        let pairs =
            sheet(before, shape).results().merge_join_by(sheet(after, shape).results(), |a, b| a.0.cmp(b.0));
        for pair in pairs {
            let (from, to) = pair.left_and_right();
            *moves.entry([from, to].map(|row| row.map(|(_, id)| id))).or_default() += 1;
        }
    }
    let text = |id: &[u8]| packed::unpack(id).plain();
    let moves: Vec<_> =
        moves.into_iter().map(|(ids, members)| (ids.map(|id| id.map(text)), members)).collect();

    let [earlier, later] = [before, after].map(|sheets| centroids(shapes, sheets));
    let (mut sizes, mut now) = (BTreeMap::new(), BTreeMap::new());
    for ([from, to], members) in &moves {
        if let Some(from) = from {
            *sizes.entry(from.clone()).or_default() += members;
        }
        if let Some(id) = to {
            let centroid = later.get(id).copied();
            let group = now.entry(id).or_insert(Now { id, size: 0, centroid, from: BTreeMap::new() });
            group.size += members;
            group.from.extend(from.as_deref().map(|from| (from, *members)));
        }
    }
    let earlier = earlier.iter().map(|(id, &centroid)| (id.as_str(), centroid)).collect();
    communities::news(&sizes, &earlier, &now.into_values().collect::<Vec<_>>())
}

fn centroids(shapes: &[Shape], sheets: &Sheets) -> HashMap<String, Position> {
    let groups =
        shapes.iter().filter(|shape| shape.is_groups()).flat_map(|shape| sheet(sheets, shape).results());
    let centroid = |(id, properties)| {
        let centroid = communities::position(packed::unpack(properties).into_entries().get("centroid")?)?;
        Some((packed::unpack(id).plain(), centroid))
    };
    groups.filter_map(centroid).collect()
}
