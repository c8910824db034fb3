//! The change set: all that a job returns, and all that guards, history and publisher need.

use super::packed::{self, Arena, NULL, Slot};
use super::shape::{Kind, Shape};
use crate::cypher::Value;

/// Stands for the id of a node that does not exist yet, or that does not matter.
pub const NO_NODE: i64 = -1;

/// What a job has computed for one region, beside what is stored there.
#[derive(Clone, Default)]
pub struct ChangeSet {
    /// One for each of the job's shapes.
    pub deltas: Vec<Delta>,
    /// What the job wants to know of this run in its next, as JSON.
    pub summary: Option<String>,
    /// The lowest number that no group of the region has had.
    pub next_id: Option<i64>,
}

/// One result before and after a run.
#[derive(Clone)]
pub struct Delta {
    pub shape: Shape,
    pub items: Vec<Item>,
    /// Whether the items are all of the region's result, the unchanged ones too. If not, the job has looked only at
    /// some nodes, and the others keep what they have.
    pub is_whole: bool,
    /// How many of those others have a result. It is counted only if an item has one too.
    pub unread: u64,
    /// The packed keys and values. Many items may share one.
    arena: Arena,
}

/// One node, group or pair of nodes.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub node: i64,
    /// The node that the item's relationship is to lead to.
    pub other: i64,
    /// For a pair, the stored relationship that has the value before.
    pub relationship: i64,
    /// The node's key. For a pair it is the list of both keys.
    pub name: Slot,
    pub before: Option<Slot>,
    pub after: Option<Slot>,
    pub standing: Standing,
    /// Whether the item is written even if its value stays the same.
    pub is_forced: bool,
}

/// How an item's stored value relates to the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The job has considered the node, and the region wrote its value, if it has one.
    Own,
    /// The job has considered the node, but its value is not one that the region wrote.
    Arrived,
    /// The region wrote the value, but the job has not considered the node, and no other region has it.
    Dropped,
    /// Another region has the node now.
    Departed,
}

impl Item {
    /// An item that has no value, before or after.
    pub fn new(node: i64, name: Slot) -> Self {
        Self {
            node,
            other: NO_NODE,
            relationship: NO_NODE,
            name,
            before: None,
            after: None,
            standing: Standing::Own,
            is_forced: false,
        }
    }

    /// Whether the node is not among those that the job has considered, so that another region may own it by now.
    pub fn is_outside(&self) -> bool {
        matches!(self.standing, Standing::Dropped | Standing::Departed)
    }
}

impl Delta {
    pub fn new(shape: Shape) -> Self {
        Self { shape, items: Vec::new(), is_whole: true, unread: 0, arena: Arena::default() }
    }

    pub fn pack(&mut self, value: &Value) -> Slot {
        self.keep(&packed::pack(value))
    }

    /// Takes a value that is packed already.
    pub fn keep(&mut self, packed: &[u8]) -> Slot {
        self.arena.keep(packed)
    }

    pub fn bytes(&self, slot: Slot) -> &[u8] {
        self.arena.bytes(slot)
    }

    /// The value in a slot, or null without one.
    pub fn value(&self, slot: impl Into<Option<Slot>>) -> Value {
        slot.into().map_or(Value::Null, |slot| packed::unpack(self.bytes(slot)))
    }

    /// The key of an item's node, and that of the node which its relationship is to lead to.
    pub fn keys(&self, item: &Item) -> (Value, Value) {
        let name = self.value(item.name);
        match self.shape.kind {
            Kind::Relationships { .. } => {
                let mut pair = name.into_items().into_iter();
                (pair.next().into(), pair.next().into())
            }
            Kind::Nearest { .. } => (name, self.value(item.after).into_items().into_iter().next().into()),
            _ => (name, Value::Null),
        }
    }

    /// Whether a slot holds a result. Null only says that the node was considered.
    pub fn is_result(&self, slot: Option<Slot>) -> bool {
        slot.is_some_and(|slot| self.bytes(slot) != NULL)
    }

    /// Whether the database would hold something else for the item after the write.
    pub fn differs(&self, item: &Item) -> bool {
        // A member of no group has nothing stored, whereas a node without a nearest one has its stamp.
        let has_stamps = matches!(self.shape.kind, Kind::Nearest { .. });
        let stored = |slot: Option<Slot>| {
            slot.map(|slot| self.bytes(slot)).filter(|&bytes| has_stamps || bytes != NULL)
        };
        stored(item.before) != stored(item.after)
    }

    pub fn is_written(&self, item: &Item) -> bool {
        item.is_forced || self.differs(item)
    }

    /// The items that have to be written.
    pub fn changes(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| self.is_written(item))
    }
}

impl ChangeSet {
    pub fn of(deltas: Vec<Delta>) -> Self {
        Self { deltas, ..Self::default() }
    }

    /// The deltas of the user's nodes, without those of the groups' own.
    pub fn of_members(&self) -> impl Iterator<Item = &Delta> {
        self.deltas.iter().filter(|delta| !delta.shape.is_groups())
    }

    /// How many nodes and pairs get a new value, and how many lose theirs.
    pub fn counts(&self) -> (u64, u64) {
        let (mut written, mut removed) = (0, 0);
        for delta in self.of_members() {
            for item in delta.items.iter().filter(|item| delta.differs(item)) {
                let is_removed =
                    item.after.is_none() || delta.is_result(item.before) && !delta.is_result(item.after);
                *(if is_removed { &mut removed } else { &mut written }) += 1;
            }
        }
        (written, removed)
    }
}
