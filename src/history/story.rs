//! The story of one node, or of one group: what each run did to it.

use serde::Serialize;

use super::entry::Entry;
use super::log::Log;
use super::net::NetRow;
use super::sheet::{Sheet, Sheets};
use crate::cypher::{Parameters, Value};
use crate::error::Result;
use crate::results::packed::{self, NULL};
use crate::results::{Kind, Shape};

/// What one run did to a node's result, or to a group.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Event {
    Node {
        result: String,
        #[serde(flatten)]
        row: NetRow,
    },
    Group {
        size: usize,
        joined: usize,
        left: usize,
        /// The properties of the group's node afterwards, if it has one.
        properties: Option<Parameters>,
    },
}

/// Whose story to tell.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Key(&'a str),
    Id(&'a str),
}

/// Whether a packed name is this key as a user would type it, or a pair that has it.
pub(super) fn names_key(name: &[u8], key: &str) -> bool {
    match packed::unpack(name) {
        Value::List(pair) => pair.iter().any(|end| end.plain() == key),
        single => single.plain() == key,
    }
}

/// Lists the events in one region's log, newest first. `stored` stands in for an entry that has no sheets yet.
pub async fn tell(
    log: &Log,
    shapes: &[Shape],
    subject: Subject<'_>,
    stored: Option<Sheets>,
) -> Result<Vec<(Entry, Event)>> {
    let mut events = Vec::new();
    let mut visit = |entry: &Entry, before: &Sheets, after: &Sheets| {
        let of_shapes = shapes.iter().map(|shape| {
            let name = shape.sheet_name();
            (shape, [before, after].map(|sheets| sheets.get(&name).unwrap_or(Sheet::EMPTY)))
        });
        let found = match subject {
            Subject::Key(key) => of_node(of_shapes, key),
            Subject::Id(id) => of_group(of_shapes, id).into_iter().collect(),
        };
        events.extend(found.into_iter().map(|event| (entry.clone(), event)));
    };
    let oldest = log.rewind(log.entries.len(), &mut visit).await?;
    if let Some(entry) = log.entries.last() {
        visit(entry, &Sheets::new(), &stored.unwrap_or(oldest));
    }
    Ok(events)
}

fn of_node<'a>(results: impl Iterator<Item = (&'a Shape, [&'a Sheet; 2])>, key: &str) -> Vec<Event> {
    let mut events = Vec::new();
    for (shape, [before, after]) in results.filter(|(shape, _)| !shape.is_groups()) {
        let rows = before.differences(after).filter(|row| names_key(row.name, key));
        events.extend(rows.map(|row| Event::Node { result: shape.title(), row: NetRow::of(shape, &row) }));
    }
    events
}

fn of_group<'a>(results: impl Iterator<Item = (&'a Shape, [&'a Sheet; 2])>, id: &str) -> Option<Event> {
    let id = packed::pack(&id.into());
    let is_it = |value: Option<&[u8]>| value.unwrap_or(NULL) == id;
    let (mut size, mut joined, mut left, mut properties, mut is_redrawn) = (0, 0, 0, None, false);
    for (shape, [before, after]) in results {
        match shape.kind {
            Kind::Members { .. } => {
                size += after.rows().filter(|(_, value)| is_it(*value)).count();
                for row in before.differences(after) {
                    joined += usize::from(is_it(row.after));
                    left += usize::from(is_it(row.before));
                }
            }
            Kind::Groups { .. } => {
                let [was, is] = [before, after].map(|sheet| sheet.results().find(|(name, _)| *name == id));
                is_redrawn |= was.is_some() != is.is_some();
                properties = properties.or(is.map(|(_, value)| packed::unpack(value).into_entries()));
            }
            _ => {}
        }
    }
    (joined + left > 0 || is_redrawn).then_some(Event::Group { size, joined, left, properties })
}
