//! One result of a user's job: the partition's nodes with what they hold, and the rows that have come for them.

use super::step::ResultStep;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::Result;
use crate::project::ResultTable;
use crate::results::{Delta, Item, Kind, Shape, packed};
use crate::store::{Among, Partition, Stored};

pub struct Collected {
    pub shape: Shape,
    /// Where communities have their own nodes, if they do.
    pub groups: Option<Shape>,
    /// How long a change to communities must persist.
    pub inertia: f64,
    pub source: ResultStep,
    /// The nodes in the order of their ids, in which a write touches each page of the store once. A node that has had
    /// its row has that row's properties, or its `community`, as its value after.
    pub nodes: Delta,
    /// For relationships, an item for each row. Until they are compared, its name is the start node's in `nodes`.
    pub pairs: Delta,
    /// For relationships, the rows' columns besides `node` and `other`. `None` before the first row.
    columns: Option<Vec<String>>,
}

impl Collected {
    pub async fn read(
        partition: &Partition,
        shape: Shape,
        table: &ResultTable,
        source: ResultStep,
    ) -> Result<Self> {
        let of_nodes = if shape.link().is_some() { Shape::bare(&shape.nodes) } else { shape.clone() };
        let mut nodes = Delta::new(of_nodes.clone());
        let take = |stored: Stored| {
            let item = stored.item(&mut nodes);
            nodes.items.push(item);
        };
        partition.read(&of_nodes, Among::Region, take).await?;
        nodes.items.sort_unstable_by_key(|item| item.node);
        nodes.items.shrink_to_fit();
        let (groups, inertia) = (table.groups(), table.inertia.unwrap_or(0.0));
        Ok(Self { pairs: Delta::new(shape.clone()), shape, groups, inertia, source, nodes, columns: None })
    }

    pub fn find(&self, node: i64) -> Option<usize> {
        self.nodes.items.binary_search_by_key(&node, |item| item.node).ok()
    }

    /// Takes a row about `node`, and returns whether that is one of the result's nodes.
    pub fn take(&mut self, node: i64, row: &Row) -> Result<bool> {
        let Some(place) = self.find(node) else { return Ok(false) };
        let Item { name, before, after, .. } = self.nodes.items[place];
        let storable = |name: &String| self.source.storable(row, name);
        let value = match &self.shape.kind {
            Kind::Relationships { .. } => {
                let is_property = |name: &String| name != "node" && name != "other";
                let columns = self
                    .columns
                    .get_or_insert_with(|| row.ordered_columns().into_iter().filter(is_property).collect());
                let properties =
                    columns.iter().map(|name| Ok((name.clone(), storable(name)?))).collect::<Result<_>>()?;
                let pair = Item {
                    other: self.source.node_id(row, "other")?,
                    after: Some(self.pairs.pack(&Value::Map(Value::Map(properties).into_entries()))),
                    ..Item::new(node, name)
                };
                self.pairs.items.push(pair);
                return Ok(true);
            }
            _ if after.is_some() => {
                return Err(self.source.twice(format!("the node with the key {}", self.nodes.value(name))));
            }
            Kind::Properties(names) => {
                let values: Vec<_> = names.iter().map(storable).collect::<Result<_>>()?;
                if values.iter().all(|value| *value == Value::Null) {
                    Value::Null
                } else {
                    Value::List(values)
                }
            }
            _ => row.value("community")?,
        };
        let value = packed::pack(&value);
        let unchanged = before.filter(|&before| self.nodes.bytes(before) == value);
        self.nodes.items[place].after = unchanged.or_else(|| Some(self.nodes.keep(&value)));
        Ok(true)
    }
}
