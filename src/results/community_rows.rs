//! A user's rows of `node` and `community`, on their way to becoming stored communities.

use std::cmp::Reverse;
use std::collections::HashMap;

use async_trait::async_trait;
use serde_json::json;

use super::communities::{self, Holder, Holders, Naming, Store, StoredCommunities, Update};
use super::comparable::Comparable;
use super::nodes::{self, PartitionNodes, ResultStep};
use super::output::{Output, Rows, Table, row};
use super::partition::Partition;
use super::pending::{Difference, Pending, ResultNeeds};
use super::writer::Writer;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::Result;
use crate::text;

/// A pending result of communities, built from the rows of a user's job.
pub struct CommunityRows {
    store: Store,
    wanted: ResultNeeds,
    members: Members,
    /// The group number of each `community` value, keyed by the value's Cypher literal.
    groups: HashMap<String, u32>,
    sizes: Vec<u64>,
    update: Update,
}

struct Members {
    nodes: PartitionNodes<Membership>,
    ids: Vec<String>,
}

/// One node's stored community and its new one.
struct Membership {
    /// The id that the node holds now, as an index into `Members::ids`.
    held: Option<u32>,
    group: Option<u32>,
    has_row: bool,
}

impl Holders for Members {
    fn ids(&self) -> &[String] {
        &self.ids
    }

    fn count(&self) -> usize {
        self.nodes.list.len()
    }

    fn at(&self, place: usize) -> Holder<'_> {
        let node = &self.nodes.list[place];
        Holder { node: node.id, key: &node.key, held: node.state.held }
    }

    fn find(&self, node: i64) -> Option<usize> {
        self.nodes.find(node)
    }
}

impl CommunityRows {
    pub async fn read(
        partition: Partition,
        property: String,
        label: Option<String>,
        source: ResultStep,
        wanted: ResultNeeds,
    ) -> Result<Self> {
        let mut ids = Vec::new();
        let mut indexes = HashMap::new();
        let state = |stored: Vec<Value>| {
            let id = stored.first().filter(|id| **id != Value::Null && !wanted.comparable).map(Value::plain);
            let held = id.map(|id| {
                *indexes.entry(id).or_insert_with_key(|id| {
                    ids.push(id.clone());
                    ids.len() as u32 - 1
                })
            });
            Membership { held, group: None, has_row: false }
        };
        let list = nodes::read(&partition, std::slice::from_ref(&property), false, state).await?;
        let store = Store {
            write: partition.query("communities/write_members", json!({ "property": property }))?,
            ids_parameter: "ids",
            named_by: None,
            is_write_edited: false,
            edited_selection: None,
            partition,
            property,
            label,
        };
        let members = Members { nodes: PartitionNodes::new(list, source), ids };
        Ok(Self {
            store,
            wanted,
            members,
            groups: HashMap::new(),
            sizes: Vec::new(),
            update: Update::default(),
        })
    }

    /// Numbers the groups by size, and then by their first node, so that the algorithm's own numbers do not matter.
    /// Returns a digest of which node is in which group.
    fn renumber(&mut self) -> String {
        let mut first = vec![usize::MAX; self.groups.len()];
        let mut sizes = vec![0u64; self.groups.len()];
        for (place, node) in self.members.nodes.list.iter().enumerate() {
            if let Some(group) = node.state.group {
                first[group as usize] = place.min(first[group as usize]);
                sizes[group as usize] += 1;
            }
        }
        let mut order: Vec<_> = (0..sizes.len()).collect();
        order.sort_unstable_by_key(|&group| (Reverse(sizes[group]), first[group]));
        let mut ranks = vec![0; order.len()];
        for (rank, &group) in (0u32..).zip(&order) {
            ranks[group] = rank;
        }
        let mut memberships = Vec::new();
        for node in &mut self.members.nodes.list {
            if let Some(group) = &mut node.state.group {
                *group = ranks[*group as usize];
                memberships.extend(node.id.to_le_bytes().into_iter().chain(group.to_le_bytes()));
            }
        }
        self.sizes = order.into_iter().map(|group| sizes[group]).collect();
        self.groups = HashMap::new();
        text::digest(memberships)
    }
}

#[async_trait]
impl Pending for CommunityRows {
    fn node_ids(&self) -> Vec<i64> {
        self.members.nodes.ids()
    }

    fn take(&mut self, row: &Row) -> Result<()> {
        let nodes = &mut self.members.nodes;
        let Some(place) = nodes.of_row(row)? else { return Ok(()) };
        if nodes.list[place].state.has_row {
            return Err(nodes.twice(place));
        }
        let community = row.value("community")?;
        let next = self.groups.len() as u32;
        let state = &mut nodes.list[place].state;
        state.has_row = true;
        state.group =
            (community != Value::Null).then(|| *self.groups.entry(community.to_string()).or_insert(next));
        Ok(())
    }

    async fn compare(&mut self) -> Result<Difference> {
        let overtaken = self.members.nodes.check_unknown(&self.store.partition).await?;
        let digest = self.renumber();
        let stored = if self.wanted.comparable {
            StoredCommunities::default()
        } else {
            let stored = StoredCommunities::read(&self.store).await?;
            stored.with_leavers(&self.store, &self.members, false).await?
        };
        let group_of = |place: usize| self.members.nodes.list[place].state.group;
        let region = self.store.partition.name();
        self.update = Update::between(
            stored,
            region,
            &self.members,
            group_of,
            Naming::ByOverlap { groups: self.sizes.len(), digest },
        );
        let to_write = self.update.moves.iter().filter(|(_, group)| group.is_some()).count() as u64;
        let warnings = self.store.attached_to(&self.update.gone).await?;
        Ok(Difference { to_write, removal: self.update.removal, overtaken, warnings })
    }

    fn rows(&self) -> Rows<'_> {
        Box::new(self.members.nodes.list.iter().filter(|node| node.state.has_row).map(|node| {
            let id = Value::from(node.state.group.map(|group| &self.update.ids[group as usize]));
            row(node.id, &node.key, [("community", id.clone()), (self.store.property.as_str(), id)])
        }))
    }

    async fn write(&self, writer: Writer<'_>) -> Result<u64> {
        // Without a label this statement is never sent, so the fallback name does not matter.
        let names = json!({ "community_label": self.store.label.as_deref().unwrap_or("Community") });
        let statement = self.store.partition.query("communities/write_nodes", names)?;
        let describe = |groups: &[usize]| {
            let ids = statement.clone().with_list("ids", groups.iter().map(|&group| &self.update.ids[group]));
            vec![ids.with_list("sizes", groups.iter().map(|&group| self.sizes[group]))]
        };
        let written =
            communities::write(writer, &self.store, &self.members, &self.update, None, describe, |_| {})
                .await?;
        let cleared = self.update.moves.iter().filter(|(_, group)| group.is_none()).count() as u64;
        Ok(written.holders.saturating_sub(cleared))
    }

    fn output(self: Box<Self>) -> Output {
        let members = || self.members.nodes.list.iter().filter_map(|node| Some((node, node.state.group?)));
        let mut table = Table::of_nodes(&[], std::slice::from_ref(&self.store.property));
        if self.wanted.table {
            for (node, group) in members() {
                table.push([node.key.clone(), (&self.update.ids[group as usize]).into()]);
            }
        }
        let groups = || Comparable::Communities(members().map(|(node, group)| (node.id, group)).collect());
        Output { comparable: self.wanted.comparable.then(groups), ..table.into() }
    }
}
