//! Gives a region's new groups their ids, and sets them beside the stored communities.

use std::collections::{HashMap, HashSet};

use super::stored::{Holders, StoredCommunities, StoredNode};
use crate::cypher::{Parameters, Value};
use crate::results::change_set::{Delta, Item, NO_NODE, Standing};
use crate::results::ids;
use crate::results::shape::Shape;

/// The ids of a region's new groups, and how they relate to the stored ones.
#[derive(Default)]
pub struct Update {
    /// The id of each group.
    pub ids: Vec<String>,
    /// How many stored community nodes stay, and how many will be deleted.
    pub kept: usize,
    pub gone: usize,
    /// The lowest number that no group has had.
    pub next_id: i64,
    pub stored: StoredCommunities,
    /// Whether each of the ids that the holders have is one of the region's.
    is_own: Vec<bool>,
}

/// How the groups of a result get their ids.
pub enum Naming {
    /// Each of so many groups takes the first number that is free: of those that are preferred for it, then of the
    /// stored ones that it overlaps, and then a new one.
    ByOverlap { groups: usize, preferred: Vec<(u32, i64)> },
    /// The user has named each group.
    Given(Vec<String>),
}

impl Update {
    /// Names the groups of a new result. `group_of` gives each holder's new group.
    pub fn new(
        stored: StoredCommunities,
        region: &str,
        holders: &impl Holders,
        group_of: impl Fn(usize) -> Option<u32>,
        naming: Naming,
    ) -> Self {
        let prefix = ids::prefix(region);
        let number = |id: &String| ids::number(id, &prefix);
        let names = StoredNode::names(&stored.nodes, &prefix);
        let is_own = holders.ids().iter().map(|id| number(id).is_some() || names.contains(id)).collect();
        let of_nodes = stored.nodes.iter().map(|node| &node.id);
        let used = of_nodes.chain(holders.ids()).chain(stored.leavers.iter().map(|leaver| &leaver.id));
        let next = used.filter_map(number).map(|number| number + 1).fold(stored.next_id.max(1), i64::max);

        let ids: Vec<String> = match naming {
            Naming::Given(ids) => ids,
            Naming::ByOverlap { groups, preferred } => {
                let of_id: Vec<_> = holders.ids().iter().map(number).collect();
                let overlap = |place| Some((group_of(place)?, of_id[holders.at(place).held? as usize]?));
                let overlapping = ids::overlaps((0..holders.count()).filter_map(overlap));
                let numbers = ids::choose(groups, preferred.into_iter().chain(overlapping), next);
                numbers.iter().map(|number| format!("{prefix}{number}")).collect()
            }
        };
        let present: HashSet<&String> = ids.iter().collect();
        let kept = stored.nodes.iter().filter(|node| present.contains(&node.id)).count();
        let next_id = ids.iter().filter_map(number).map(|number| number + 1).fold(next, i64::max);
        Self { kept, gone: stored.nodes.len() - kept, ids, next_id, stored, is_own }
    }

    /// The delta of the members that have the `label` with this number.
    pub fn members(
        &self,
        shape: Shape,
        label: usize,
        holders: &impl Holders,
        group_of: impl Fn(usize) -> Option<u32>,
    ) -> Delta {
        let mut delta = Delta::new(shape);
        let none = delta.pack(&Value::Null);
        let held: Vec<_> = holders.ids().iter().map(|id| delta.pack(&id.into())).collect();
        let given: Vec<_> = self.ids.iter().map(|id| delta.pack(&id.into())).collect();
        delta.items.reserve_exact(holders.count() + self.stored.leavers.len());
        for place in (0..holders.count()).filter(|&place| holders.at(place).label == label) {
            let holder = holders.at(place);
            let is_foreign = holder.held.is_some_and(|id| !self.is_own[id as usize]);
            let item = Item {
                before: holder.held.map(|id| held[id as usize]),
                after: Some(group_of(place).map_or(none, |group| given[group as usize])),
                standing: if is_foreign { Standing::Arrived } else { Standing::Own },
                ..Item::new(holder.node, delta.keep(holder.key))
            };
            delta.items.push(item);
        }
        for leaver in self.stored.leavers.iter().filter(|leaver| leaver.label == label) {
            let item = Item {
                before: Some(delta.pack(&(&leaver.id).into())),
                standing: if leaver.has_moved_away { Standing::Departed } else { Standing::Dropped },
                ..Item::new(leaver.node, delta.pack(&leaver.key))
            };
            delta.items.push(item);
        }
        delta
    }

    /// The delta of the groups' own nodes. `describe` gives the properties of the group with a number, and gets those
    /// that its node has, if it has one.
    pub fn groups(&self, shape: Shape, describe: impl Fn(usize, Option<&Parameters>) -> Value) -> Delta {
        let mut delta = Delta::new(shape);
        let mut stored: HashMap<&String, &Parameters> =
            self.stored.nodes.iter().map(|node| (&node.id, &node.properties)).collect();
        let mut add = |id: &String, before: Option<&Parameters>, after: Option<Value>| {
            let item = Item {
                before: before.map(|properties| delta.pack(&Value::Map(properties.clone()))),
                after: after.map(|properties| delta.pack(&Value::Map(properties.into_entries()))),
                ..Item::new(NO_NODE, delta.pack(&id.into()))
            };
            delta.items.push(item);
        };
        for (group, id) in self.ids.iter().enumerate() {
            let before = stored.remove(id);
            add(id, before, Some(describe(group, before)));
        }
        for node in self.stored.nodes.iter().filter(|node| stored.contains_key(&node.id)) {
            add(&node.id, Some(&node.properties), None);
        }
        delta
    }
}
