//! Reads what nodes hold of a result, whatever its shape.

use std::collections::BTreeSet;

use serde_json::json;

use super::partition::{self, Partition, Whereabouts};
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::Result;
use crate::geo::Position;
use crate::project::{Scheme, Target};
use crate::results::{Delta, Item, Kind, NO_NODE, Nodes, Shape, ids};

/// How many node ids or keys go into one statement that reads.
pub const NODES_A_QUERY: usize = 100_000;

/// Which nodes to read.
#[derive(Clone, Copy)]
pub enum Among<'a> {
    /// All of the partition's nodes.
    Region,
    /// The partition's nodes that hold the result.
    Results,
    /// Those of these nodes that are the partition's.
    Nodes(&'a [i64]),
    /// Those of these nodes, in any region, that hold anything of the result.
    Holding(&'a [i64]),
    /// The tenant's nodes that have these keys, in any region.
    Keys(&'a [Value]),
    /// Like `Keys`, with the nodes that have no tenant.
    SharedKeys(&'a [Value]),
    /// The tenant's nodes that may hold one of the region's ids or of these names, in any region.
    Holders(&'a BTreeSet<String>),
}

/// A node or a pair of nodes, with its stored value.
pub struct Stored {
    pub node: i64,
    pub other: i64,
    pub relationship: i64,
    /// The node's key. For a pair it is the list of both keys.
    pub name: Value,
    pub value: Option<Value>,
    /// Whether the node has a relationship without a stamp, or several where the result has room for one.
    pub is_untidy: bool,
    /// This is read only where regions are drawn, and for a nearest node.
    pub position: Option<Position>,
}

impl Stored {
    /// Takes a row of `Partition::reading`.
    pub fn of(shape: &Shape, row: &Row) -> Result<Self> {
        let (mut name, mut other, mut relationship, mut is_untidy) = (row.key()?, NO_NODE, NO_NODE, false);
        let stored = row.value("stored")?;
        let is_set = |value: &Value| *value != Value::Null;
        let value = match shape.kind {
            Kind::Properties(_) => {
                Some(stored.into_items()).filter(|all| all.iter().any(is_set)).map(Value::List)
            }
            Kind::Members { .. } => stored.into_items().pop().filter(is_set),
            Kind::Groups { .. } => Some(Value::Map(stored.into_entries())),
            Kind::Relationships { .. } => {
                (name, other) = (Value::List(vec![name, row.value("other_key")?]), row.get("other")?);
                relationship = row.get("relationship")?;
                Some(stored)
            }
            Kind::Nearest { .. } => {
                let (mut links, is_stamped) =
                    (row.value("links")?.into_items(), stored.into_items().iter().any(is_set));
                is_untidy = links.len() > usize::from(is_stamped);
                // Differing links follow each other in one list, which is no value that the job has written.
                links.dedup();
                let links: Vec<_> = links.into_iter().flat_map(Value::into_items).collect();
                if links.is_empty() { is_stamped.then_some(Value::Null) } else { Some(Value::List(links)) }
            }
        };
        let position = if row.has("latitude") { row.position()? } else { None };
        Ok(Self { node: row.get("node")?, other, relationship, name, value, is_untidy, position })
    }

    /// An item of `delta` that has the stored value before, and none after.
    pub fn item(&self, delta: &mut Delta) -> Item {
        Item {
            other: self.other,
            before: self.value.as_ref().map(|value| delta.pack(value)),
            relationship: self.relationship,
            is_forced: self.is_untidy,
            ..Item::new(self.node, delta.pack(&self.name))
        }
    }
}

fn reading(
    target: &Target,
    has_tenants: bool,
    shape: &Shape,
    among: Among,
    only_counts: bool,
) -> Result<Query> {
    let (name, lies_in_the_region) = match among {
        Among::Region => ("region", true),
        Among::Results => ("results", true),
        Among::Nodes(_) => ("nodes", true),
        Among::Holding(_) => ("holding", false),
        Among::Keys(_) | Among::SharedKeys(_) => ("keys", false),
        Among::Holders(_) => ("holders", false),
    };
    let is_drawn = matches!(target.tenant.scheme, Scheme::Areas(_));
    let names = json!({
        "among": name,
        "may_be_shared": matches!(among, Among::SharedKeys(_)),
        "with_positions": is_drawn && lies_in_the_region || matches!(shape.kind, Kind::Nearest { .. }),
        "only_counts": only_counts,
    });
    let file = match shape.kind {
        Kind::Groups { .. } => "stored/groups",
        Kind::Relationships { .. } => "stored/relationships",
        _ => "stored/nodes",
    };
    let query = partition::query(target, has_tenants, file, shape, names)?;
    Ok(match among {
        Among::Region | Among::Results => query,
        Among::Nodes(nodes) | Among::Holding(nodes) => query.with_list("nodes", nodes.iter().copied()),
        Among::Keys(keys) | Among::SharedKeys(keys) => query.with_list("keys", keys),
        Among::Holders(names) => query.with_list("names", names),
    })
}

/// The statement that selects a partition's nodes, with their positions where regions are drawn.
pub fn select_nodes(target: &Target, has_tenants: bool) -> Result<Query> {
    let schema = &target.tenant.schema;
    reading(target, has_tenants, &Shape::bare(&Nodes::new(&schema.label, &schema.key)), Among::Region, false)
}

impl Partition {
    /// The statement whose rows `Stored::of` takes. Groups are those of the region, unless they are named.
    pub fn reading(&self, shape: &Shape, among: Among) -> Result<Query> {
        reading(&self.target, self.tenant_property().is_some(), shape, among, false)
    }

    /// Streams some nodes with their stored values.
    pub async fn read(&self, shape: &Shape, among: Among<'_>, mut take: impl FnMut(Stored)) -> Result<()> {
        let mut query = self.reading(shape, among)?;
        let is_drawn = matches!(self.target.tenant.scheme, Scheme::Areas(_));
        let has_three_columns = match (&shape.kind, among) {
            (Kind::Members { .. }, Among::Holders(_)) => true,
            (Kind::Properties(_), Among::Results) => !is_drawn,
            _ => false,
        };
        if self.packs_results && has_three_columns {
            query = query.packed(&["node", "key", "stored"])?;
        }
        let take = |row: Row| Stored::of(shape, &row).map(&mut take);
        match among {
            Among::Region | Among::Results | Among::Nodes(_) if !shape.is_groups() => {
                self.each(&query, take).await
            }
            _ => self.db.each(&query, take).await,
        }
    }

    /// Finds the tenant's nodes with these keys, and says where each lies now.
    pub async fn whereabouts(&self, nodes: &Nodes, keys: &[Value]) -> Result<Vec<(Value, Whereabouts)>> {
        let asking = self.query("stored/whereabouts", &Shape::bare(nodes), json!({}))?;
        let mut found = Vec::new();
        for keys in keys.chunks(NODES_A_QUERY) {
            for row in self.db.read(&asking.clone().with_list("keys", keys)).await? {
                found.push((row.key()?, self.locate(&row)?));
            }
        }
        Ok(found)
    }

    /// Counts nodes. Of a drawn region, it counts all within the bounds.
    pub async fn count(&self, shape: &Shape, among: Among<'_>) -> Result<usize> {
        let counting = reading(&self.target, self.tenant_property().is_some(), shape, among, true)?;
        self.db.read_one(&counting, "nodes").await
    }

    /// Reads the region's whole stored result, as deltas that change nothing. Their items are in the order of node ids.
    pub async fn stored(&self, shapes: &[Shape]) -> Result<Vec<Delta>> {
        let prefix = ids::prefix(self.name());
        let mut deltas: Vec<_> = shapes.iter().cloned().map(Delta::new).collect();
        // The groups come first, since only their nodes tell which names are the region's.
        let mut names = BTreeSet::new();
        let (groups, others): (Vec<_>, Vec<_>) = deltas.iter_mut().partition(|delta| delta.shape.is_groups());
        for delta in groups.into_iter().chain(others) {
            let shape = delta.shape.clone();
            let are_members = matches!(shape.kind, Kind::Members { .. });
            let is_own = |id: String| ids::number(&id, &prefix).is_some() || names.contains(&id);
            let take = |stored: Stored| {
                if !are_members || stored.value.as_ref().map(Value::plain).is_some_and(is_own) {
                    let item = stored.item(delta);
                    delta.items.push(Item { after: item.before, ..item });
                }
            };
            self.read(&shape, if are_members { Among::Holders(&names) } else { Among::Results }, take)
                .await?;
            delta.items.sort_unstable_by_key(|item| (item.node, item.other, item.relationship));
            if shape.is_groups() {
                let ids = delta.items.iter().map(|item| delta.value(item.name).plain());
                names.extend(ids.filter(|id| !id.starts_with(&prefix)));
            }
        }
        Ok(deltas)
    }
}
