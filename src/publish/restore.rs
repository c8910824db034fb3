//! Makes the change set that leads from what is stored to a result of the history.

use std::collections::{HashMap, HashSet};

use itertools::{EitherOrBoth, Itertools};
use rayon::slice::ParallelSliceMut;

use super::writer::Writer;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::history::{Sheet, Sheets};
use crate::results::packed::{self, NULL};
use crate::results::{ChangeSet, Delta, Item, Kind, NO_NODE, Nodes, Shape, Standing};
use crate::store::{Among, NODES_A_QUERY, Partition, Stored};
use crate::text;

/// With fewer results than this, all their nodes may well have been deleted.
const MANY_RESULTS: usize = 100;

/// Says whether another region restores the row with this sheet's name and this packed key, since the node was that
/// region's at the time.
pub type IsAnothers<'a> = &'a (dyn Fn(&str, &[u8]) -> bool + Sync);

/// A packed name, with its value in the wanted result and in the one that the history ends with.
struct Known<'a> {
    name: &'a [u8],
    wanted: Option<&'a [u8]>,
    last: Option<&'a [u8]>,
}

impl<'a> Known<'a> {
    fn of(rows: EitherOrBoth<(&'a [u8], Option<&'a [u8]>)>) -> Self {
        let (wanted, last) = rows.map_any(|row| row.1, |row| row.1).or_default();
        Self { name: rows.into_left().0, wanted, last }
    }
}

/// Compares what is stored with the `wanted` sheets. `last` are those that the history ends with, whose nodes lose
/// their result wherever they are now. Also returns how many wanted results belong to nodes that have gone.
pub async fn change_set(
    writer: &Writer,
    shapes: &[Shape],
    wanted: &Sheets,
    last: &Sheets,
    is_anothers: IsAnothers<'_>,
) -> Result<(ChangeSet, u64)> {
    let mut deltas = writer.partition.stored(shapes).await?;
    let mut gone = 0;
    for delta in &mut deltas {
        let name = delta.shape.sheet_name();
        let [wanted, last] = [wanted, last].map(|sheets| sheets.get(&name).unwrap_or(Sheet::EMPTY));
        let is_anothers = |key: &[u8]| is_anothers(&name, key);
        let is_edited = writer.step_of(delta).is_some_and(|step| step.is_edited);
        gone += lead_back(&writer.partition, delta, [wanted, last], &is_anothers, is_edited).await?;
    }
    Ok((ChangeSet::of(deltas), gone))
}

/// Turns a delta of what is stored into one that leads to the wanted sheet, and counts the results that have no node.
async fn lead_back(
    partition: &Partition,
    delta: &mut Delta,
    [wanted, last]: [&Sheet; 2],
    is_anothers: &(dyn Fn(&[u8]) -> bool + Sync),
    is_edited: bool,
) -> Result<u64> {
    let shape = delta.shape.clone();
    let has_stamps = matches!(shape.kind, Kind::Nearest { .. });
    let are_members = matches!(shape.kind, Kind::Members { .. });
    let is_stored =
        |&(name, value): &(&[u8], Option<&[u8]>)| (has_stamps || value != Some(NULL)) && !is_anothers(name);
    let rows =
        wanted.rows().filter(is_stored).merge_join_by(last.rows().filter(is_stored), |a, b| a.0.cmp(b.0));
    let known: Vec<_> = rows.map(Known::of).collect();
    let wanted_count = known.iter().filter(|row| row.wanted.is_some()).count();
    // A member's id is this region's to remove in any case. Any other result is left to the region that restores it.
    let mut items = std::mem::take(&mut delta.items);
    items.retain(|item| are_members || !is_anothers(delta.bytes(item.name)));

    if !shape.is_groups() {
        let missing = side_by_side(delta, &mut items, &known).filter_map(EitherOrBoth::just_right);
        let missing: HashMap<_, _> = missing.map(|row| (row.name, row)).collect();
        for stored in find(partition, &shape, missing.keys().copied()).await? {
            let item = stored.item(delta);
            let holds_the_last =
                |row: &Known| item.before.is_none_or(|before| row.last == Some(delta.bytes(before)));
            if missing
                .get(delta.bytes(item.name))
                .is_some_and(|row| row.wanted.is_some() || holds_the_last(row))
            {
                items.push(item);
            }
        }
    }

    let mut gone = 0;
    let pairs: Vec<_> = side_by_side(delta, &mut items, &known).map(EitherOrBoth::left_and_right).collect();
    for (stored, row) in pairs {
        let (wanted, last) = row.map_or((None, None), |row| (row.wanted, row.last));
        let after = wanted.map(|value| delta.keep(value));
        match (stored.unwrap_or_default(), row) {
            (all @ [first, ..], _)
                if wanted.is_some() && !all.iter().map(|item| (item.node, item.other)).all_equal() =>
            {
                return Err(shared_key(&shape.nodes, &delta.value(first.name)));
            }
            // Nothing is stored. A group needs a new node, and a pair a new relationship.
            ([], Some(row)) if wanted.is_some() => match shape.kind {
                Kind::Groups { .. } | Kind::Relationships { .. } => {
                    let item = Item { after, ..Item::new(NO_NODE, delta.keep(row.name)) };
                    delta.items.push(item);
                }
                _ => gone += 1,
            },
            (stored, _) => delta.items.extend(stored.iter().map(|item| Item {
                after,
                standing: if wanted.is_none() { Standing::Dropped } else { Standing::Own },
                // An edited step may keep the result elsewhere, so that only the history knows what it has stored.
                is_forced: item.is_forced || is_edited && wanted != last,
                ..*item
            })),
        }
    }
    gone += find_ends(partition, delta).await?;
    if gone == wanted_count && gone >= MANY_RESULTS {
        let Nodes { label, key } = &shape.nodes;
        return Err(Error::failed(format!(
            "no `{label}` has the `{key}` of any of the {} of that time",
            text::plural(gone, "result")
        ))
        .hint("load the nodes again; a selection must return that property as `key`"));
    }
    delta.items.par_sort_by_key(|item| (item.node, item.other));
    if are_members {
        list_unassigned(delta, wanted);
    }
    Ok(gone as u64)
}

/// Sorts stored items by name, and sets those of each name beside what the history knows of it.
fn side_by_side<'d, 'i, 'k, 's>(
    delta: &'d Delta,
    items: &'i mut [Item],
    known: &'k [Known<'s>],
) -> impl Iterator<Item = EitherOrBoth<&'i [Item], &'k Known<'s>>> + use<'d, 'i, 'k, 's> {
    items.par_sort_by_key(|item| delta.bytes(item.name));
    let by_name = items.chunk_by(|one, other| delta.bytes(one.name) == delta.bytes(other.name));
    by_name.merge_join_by(known, |same, row| delta.bytes(same[0].name).cmp(row.name))
}

/// Carries over the nodes that were considered and got no group, so that the history lists them again.
fn list_unassigned(delta: &mut Delta, wanted: &Sheet) {
    let none = delta.keep(NULL);
    for (name, _) in wanted.rows().filter(|(_, value)| *value == Some(NULL)) {
        let item = Item { after: Some(none), ..Item::new(NO_NODE, delta.keep(name)) };
        delta.items.push(item);
    }
}

/// Reads the nodes with these packed names, or all pairs that begin at the same nodes, in whichever region they are now.
async fn find<'a>(
    partition: &Partition,
    shape: &Shape,
    names: impl Iterator<Item = &'a [u8]>,
) -> Result<Vec<Stored>> {
    let is_pair = matches!(shape.kind, Kind::Relationships { .. });
    let key = |name: &[u8]| match packed::unpack(name) {
        Value::List(pair) if is_pair => pair.first().map(packed::pack),
        _ => Some(name.to_vec()),
    };
    let keys: HashSet<Vec<u8>> = names.filter_map(key).collect();
    let keys: Vec<_> = keys.iter().map(|key| packed::unpack(key)).collect();
    let mut found = Vec::new();
    for keys in keys.chunks(NODES_A_QUERY) {
        partition.read(shape, Among::Keys(keys), |stored| found.push(stored)).await?;
    }
    Ok(found)
}

/// Finds the nodes between which relationships are to be made. An item of which one has gone loses its value, and those
/// are counted.
async fn find_ends(partition: &Partition, delta: &mut Delta) -> Result<usize> {
    let shape = delta.shape.clone();
    let Some((_, to)) = shape.link() else { return Ok(0) };
    let is_open =
        |item: &Item| item.other == NO_NODE && delta.is_result(item.after) && delta.is_written(item);
    let open = delta.items.iter().enumerate().filter(|(_, item)| is_open(item));
    let open: Vec<_> = open.map(|(place, item)| (place, delta.keys(item))).collect();
    let without_start = open.iter().filter(|(place, _)| delta.items[*place].node == NO_NODE);
    let starts =
        node_ids(partition, &shape.nodes, without_start.map(|(_, keys)| &keys.0).collect(), false).await?;
    // All tenants share the nodes that can be nearest, whatever their tenant property says.
    let owner =
        if matches!(shape.kind, Kind::Nearest { .. }) { &partition.of_any_tenant() } else { partition };
    let ends = node_ids(owner, to, open.iter().map(|(_, keys)| &keys.1).collect(), true).await?;
    let mut gone = 0;
    for (place, (key, other_key)) in &open {
        let item = &mut delta.items[*place];
        let start = Some(&item.node).filter(|&&node| node != NO_NODE).or(starts.get(&packed::pack(key)));
        match start.copied().zip(ends.get(&packed::pack(other_key))) {
            Some((start, &end)) => (item.node, item.other) = (start, end),
            None => {
                (item.after, item.is_forced) = (None, false);
                gone += 1;
            }
        }
    }
    Ok(gone)
}

/// The ids of the nodes with these keys, by packed key.
async fn node_ids(
    partition: &Partition,
    nodes: &Nodes,
    keys: Vec<&Value>,
    may_be_shared: bool,
) -> Result<HashMap<Vec<u8>, i64>> {
    let distinct: HashMap<_, _> = keys.into_iter().map(|key| (packed::pack(key), key)).collect();
    let keys: Vec<_> = distinct.into_values().cloned().collect();
    let (mut ids, mut shared) = (HashMap::new(), None);
    for keys in keys.chunks(NODES_A_QUERY) {
        let among = if may_be_shared { Among::SharedKeys(keys) } else { Among::Keys(keys) };
        let take = |Stored { node, name, .. }| {
            if ids.insert(packed::pack(&name), node).is_some() {
                shared = Some(name);
            }
        };
        partition.read(&Shape::bare(nodes), among, take).await?;
    }
    shared.map_or(Ok(ids), |key| Err(shared_key(nodes, &key)))
}

fn shared_key(Nodes { label, key }: &Nodes, value: &Value) -> Error {
    Error::failed(format!(
        "several `{label}` nodes have the `{key}` {value}, so nobody can tell whose result it was"
    ))
    .hint("`gdsrun dedupe` merges the nodes that share a key; then try again")
}
