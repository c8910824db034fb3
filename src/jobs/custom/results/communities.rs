//! Gives the communities of a user's rows their stable ids. Their members may have several labels.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::collected::Collected;
use crate::cypher::Value;
use crate::error::Result;
use crate::results::ChangeSet;
use crate::results::communities::{Holder, Holders, Naming, Update};
use crate::run::Context;
use crate::store::CommunityStore;

/// The nodes of all labels in the order of their ids, and the distinct ids that they hold.
#[derive(Default)]
struct Members {
    list: Vec<Member>,
    ids: Vec<String>,
}

struct Member {
    node: i64,
    key: Value,
    /// An index into the results.
    label: usize,
    /// The id that the node holds now, as an index into `Members::ids`.
    held: Option<u32>,
    group: Option<u32>,
}

impl Holders for Members {
    fn ids(&self) -> &[String] {
        &self.ids
    }

    fn count(&self) -> usize {
        self.list.len()
    }

    fn at(&self, place: usize) -> Holder<'_> {
        let Member { node, ref key, label, held, .. } = self.list[place];
        Holder { node, key, held, label }
    }

    fn find(&self, node: i64) -> Option<usize> {
        self.list.binary_search_by_key(&node, |member| member.node).ok()
    }
}

impl Members {
    /// Gathers the nodes of `results`. A trial takes them to hold no ids.
    fn of(results: &[Collected], is_trial: bool) -> Self {
        let mut members = Self::default();
        let (mut ids, mut groups) = (HashMap::new(), HashMap::new());
        for (label, Collected { nodes, .. }) in results.iter().enumerate() {
            for item in &nodes.items {
                let held = item.before.filter(|_| !is_trial).map(|id| {
                    *ids.entry(nodes.bytes(id)).or_insert_with(|| {
                        members.ids.push(nodes.value(id).plain());
                        members.ids.len() as u32 - 1
                    })
                });
                let next = groups.len() as u32;
                let community = item.after.filter(|_| nodes.is_result(item.after));
                let group = community.map(|community| *groups.entry(nodes.bytes(community)).or_insert(next));
                members.list.push(Member {
                    node: item.node,
                    key: nodes.value(item.name),
                    label,
                    held,
                    group,
                });
            }
        }
        members.list.sort_by_key(|member| member.node);
        members
    }

    /// Numbers the groups by size, and then by their first node, so that the algorithm's own numbers do not matter.
    /// Returns their sizes.
    fn renumber(&mut self) -> Vec<usize> {
        let in_groups = || self.list.iter().filter_map(|member| Some((member.node, member.group?))).dedup();
        let sizes = in_groups().counts_by(|(_, group)| group);
        let mut order: Vec<_> = in_groups().map(|(_, group)| group).unique().collect();
        order.sort_by_key(|group| Reverse(sizes[group]));
        let ranks: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        for member in &mut self.list {
            member.group = member.group.map(|group| ranks[&group]);
        }
        order.iter().map(|group| sizes[group]).collect()
    }
}

/// Adds the deltas of `results`, which share their communities, to a change set.
pub async fn compare(context: &Context, results: Vec<Collected>, set: &mut ChangeSet) -> Result<()> {
    let mut members = Members::of(&results, context.is_trial());
    let sizes = members.renumber();
    let groups = results.iter().find_map(|result| result.groups.clone());
    let store = if context.is_trial() {
        CommunityStore::empty(context.partition())
    } else {
        let shapes = results.iter().map(|result| result.shape.clone()).collect();
        CommunityStore::read(context.partition(), shapes, groups.as_ref()).await?
    };
    let mut stored = store.with_leavers(&members).await?;
    stored.next_id = stored.next_id.max(set.next_id.unwrap_or(0));

    let group_of = |place: usize| members.list[place].group;
    let update =
        Update::new(stored, &context.target.region.name, &members, group_of, Naming::ByOverlap(sizes.len()));
    for (label, result) in results.into_iter().enumerate() {
        let mut delta = update.members(result.shape, label, &members, group_of);
        // A node that has had no row is no part of the result.
        for (item, collected) in delta.items.iter_mut().zip(&result.nodes.items) {
            item.after = collected.after.and(item.after);
        }
        set.deltas.push(delta);
    }
    set.deltas.extend(
        groups.map(|shape| update.groups(shape, |group, _| Value::map([("size", sizes[group].into())]))),
    );
    set.next_id = Some(update.next_id);
    Ok(())
}
