//! Divides a change set into phases and batches, and estimates the heap that it needs as one transaction.

use std::time::Duration;

use super::batches;
use crate::results::{ChangeSet, Delta, Item, Kind};

/// The heap that a transaction holds until it commits, in bytes: for a node whose properties it sets, for a
/// relationship, and for each packed byte of a value.
const BYTES_A_NODE: u64 = 900;
const BYTES_A_RELATIONSHIP: u64 = 2_000;
const BYTES_A_PACKED_BYTE: u64 = 8;
const GROUPS_A_BATCH: usize = 1_000;

/// How fast a job wants its result written.
#[derive(Clone, Copy)]
pub struct Pace {
    pub batch_size: usize,
    /// The rest after each batch. With one, batches commit one at a time.
    pub pause: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { batch_size: 10_000, pause: Duration::ZERO }
    }
}

/// The phases of one write, in an order in which each id that a node holds has its group's node at every moment.
pub struct Plan {
    pub(super) phases: Vec<Phase>,
    pub(super) pace: Pace,
    /// The heap that the phases need in one transaction.
    pub bytes: u64,
}

/// The items of one delta that one statement writes.
pub(super) struct Phase {
    /// An index into the change set's deltas.
    pub delta: usize,
    pub action: Action,
    /// Each batch has indexes into the delta's items.
    pub batches: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// Gives items a value that had none.
    Create,
    /// Replaces the items' values. For nodes, it does the work of `Create` too.
    Set,
    Clear,
    /// Clears nodes that have left the region, unless another region has taken them since.
    Release,
}

impl Action {
    fn of(delta: &Delta, item: &Item) -> Self {
        match delta.shape.kind {
            Kind::Relationships { .. } if item.before.is_none() => Self::Create,
            Kind::Nearest { .. } if item.after.is_some() => Self::Set,
            _ if delta.is_result(item.after) => Self::Set,
            Kind::Groups { .. } => Self::Clear,
            _ if item.is_outside() => Self::Release,
            _ => Self::Clear,
        }
    }
}

impl Plan {
    pub fn new(set: &ChangeSet, pace: Pace) -> Self {
        let mut plan = Self { phases: Vec::new(), pace, bytes: 0 };
        let (groups, others): (Vec<_>, Vec<_>) =
            (0..set.deltas.len()).partition(|&at| set.deltas[at].shape.is_groups());
        for &delta in &groups {
            plan.add(set, delta, &[Action::Set]);
        }
        for delta in others {
            plan.add(set, delta, &[Action::Create, Action::Set, Action::Clear, Action::Release]);
        }
        for delta in groups {
            plan.add(set, delta, &[Action::Clear]);
        }
        plan
    }

    fn add(&mut self, set: &ChangeSet, at: usize, actions: &[Action]) {
        let delta = &set.deltas[at];
        let changed: Vec<_> =
            (0..delta.items.len()).filter(|&item| delta.is_written(&delta.items[item])).collect();
        for &action in actions {
            let items: Vec<_> = changed
                .iter()
                .copied()
                .filter(|&item| Action::of(delta, &delta.items[item]) == action)
                .collect();
            self.bytes += items.iter().map(|&item| bytes(delta, &delta.items[item])).sum::<u64>();
            let size = if delta.shape.is_groups() { GROUPS_A_BATCH } else { self.pace.batch_size };
            let mut batches = if matches!(delta.shape.kind, Kind::Nearest { .. }) {
                batches::cut(&items, size, |&item| Some(delta.items[item].other).filter(|&other| other >= 0))
            } else {
                items.chunks(size).map(<[usize]>::to_vec).collect()
            };
            // In this order the server touches each page of its store once.
            for batch in &mut batches {
                batch.sort_by_key(|&item| delta.items[item].node);
            }
            if !batches.is_empty() {
                self.phases.push(Phase { delta: at, action, batches });
            }
        }
    }
}

impl Phase {
    pub fn items(&self) -> usize {
        self.batches.iter().map(Vec::len).sum()
    }
}

fn bytes(delta: &Delta, item: &Item) -> u64 {
    let fixed = match delta.shape.kind {
        Kind::Relationships { .. } => BYTES_A_RELATIONSHIP,
        Kind::Nearest { .. } => BYTES_A_NODE + BYTES_A_RELATIONSHIP,
        _ => BYTES_A_NODE,
    };
    let packed: usize =
        [item.before, item.after].into_iter().flatten().map(|slot| delta.bytes(slot).len()).sum();
    fixed + packed as u64 * BYTES_A_PACKED_BYTE
}
