//! A result that is properties of the partition's nodes.

use async_trait::async_trait;
use serde_json::json;

use super::comparable::Comparable;
use super::guard::Removal;
use super::nodes::{self, Node, PartitionNodes, ResultStep};
use super::output::{Output, Rows, Table, row};
use super::partition::Partition;
use super::pending::{Difference, Pending, ResultNeeds};
use super::values::fingerprint;
use super::writer::Writer;
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::Result;
use crate::progress;

/// A pending result of node properties, and how it differs from the stored one.
pub struct Properties {
    partition: Partition,
    names: Vec<String>,
    wanted: ResultNeeds,
    nodes: PartitionNodes<PropertyState>,
    /// The values of the rows that are to be written or shown, row after row.
    values: Vec<Value>,
    /// The nodes whose properties will be set, as indexes into `nodes`.
    to_write: Vec<u32>,
    /// The nodes whose properties will be removed, as indexes into `nodes`.
    to_clear: Vec<u32>,
    /// Nodes that lie in no region, and have a result.
    unplaced: Vec<Node<()>>,
}

/// Fingerprints of one node's stored and new values, which take less memory than the values. `None` means
/// that all values are null.
struct PropertyState {
    stored: Option<u64>,
    computed: Option<u64>,
    has_row: bool,
    /// The number of its row in `values`, if that was kept.
    row: u32,
}

fn fingerprint_of_result(values: &[Value]) -> Option<u64> {
    values.iter().any(|value| *value != Value::Null).then(|| fingerprint(values))
}

impl Properties {
    pub async fn read(
        partition: Partition,
        names: Vec<String>,
        source: ResultStep,
        wanted: ResultNeeds,
    ) -> Result<Self> {
        let state = |stored: Vec<Value>| PropertyState {
            stored: fingerprint_of_result(&stored),
            computed: None,
            has_row: false,
            row: 0,
        };
        let nodes = PartitionNodes::new(nodes::read(&partition, &names, false, state).await?, source);
        Ok(Self {
            partition,
            names,
            wanted,
            nodes,
            values: Vec::new(),
            to_write: Vec::new(),
            to_clear: Vec::new(),
            unplaced: Vec::new(),
        })
    }

    fn values_of(&self, node: &Node<PropertyState>) -> &[Value] {
        &self.values[node.state.row as usize * self.names.len()..][..self.names.len()]
    }

    /// The statement that gives each of `nodes` the values that `value` finds for it by column.
    fn writing<'n, T: 'n>(
        &self,
        statement: &Query,
        nodes: impl Iterator<Item = &'n Node<T>> + Clone,
        value: impl Fn(&Node<T>, usize) -> Value,
    ) -> Query {
        let column = |at: usize| nodes.clone().map(|node| value(node, at)).collect::<Value>();
        (statement.clone().with_list("columns", (0..self.names.len()).map(column)))
            .with_list("nodes", nodes.clone().map(|node| node.id))
            .with_list("keys", nodes.clone().map(|node| &node.key))
    }
}

#[async_trait]
impl Pending for Properties {
    fn node_ids(&self) -> Vec<i64> {
        self.nodes.ids()
    }

    fn take(&mut self, row: &Row) -> Result<()> {
        let Some(place) = self.nodes.of_row(row)? else { return Ok(()) };
        if self.nodes.list[place].state.has_row {
            return Err(self.nodes.twice(place));
        }
        let values = self
            .names
            .iter()
            .map(|name| self.nodes.source.storable(row, name))
            .collect::<Result<Vec<_>>>()?;
        let state = &mut self.nodes.list[place].state;
        state.has_row = true;
        state.computed = fingerprint_of_result(&values);
        if self.wanted.table || self.wanted.rows || state.computed != state.stored && !self.wanted.comparable
        {
            state.row = (self.values.len() / values.len()) as u32;
            self.values.extend(values);
        }
        Ok(())
    }

    async fn compare(&mut self) -> Result<Difference> {
        let overtaken = self.nodes.check_unknown(&self.partition).await?;
        let mut removal = Removal::default();
        for (place, Node { state, .. }) in (0..).zip(&self.nodes.list) {
            removal.stored += u64::from(state.stored.is_some());
            if state.computed != state.stored {
                if state.computed.is_some() { self.to_write.push(place) } else { self.to_clear.push(place) }
            }
        }
        if self.wanted.clears_unplaced
            && let Some(unplaced) = self.partition.unplaced()
        {
            self.unplaced = nodes::read(&unplaced, &self.names, true, |_| ()).await?;
        }
        removal.removed = self.to_clear.len() as u64;
        removal.departed = self.unplaced.len() as u64;
        Ok(Difference { to_write: self.to_write.len() as u64, removal, overtaken, warnings: Vec::new() })
    }

    fn rows(&self) -> Rows<'_> {
        Box::new(self.nodes.list.iter().filter(|node| node.state.has_row).map(|node| {
            row(
                node.id,
                &node.key,
                self.names.iter().map(String::as_str).zip(self.values_of(node).iter().cloned()),
            )
        }))
    }

    async fn write(&self, writer: Writer<'_>) -> Result<u64> {
        progress::count(writer.bar, (self.to_write.len() + self.to_clear.len() + self.unplaced.len()) as u64);
        let statement =
            |partition: &Partition| partition.query("write_properties", json!({ "properties": self.names }));
        let own = statement(&self.partition)?;
        let node = |&place: &u32| &self.nodes.list[place as usize];
        let setting = |batch: &[u32]| {
            self.writing(&own, batch.iter().map(node), |node, at| self.values_of(node)[at].clone())
        };
        let written = writer.write(&self.to_write, setting).await?;
        writer
            .write(&self.to_clear, |batch| self.writing(&own, batch.iter().map(node), |_, _| Value::Null))
            .await?;
        if let Some(unplaced) = self.partition.unplaced() {
            let clearing = statement(&unplaced)?;
            writer
                .write(&self.unplaced, |batch| self.writing(&clearing, batch.iter(), |_, _| Value::Null))
                .await?;
        }
        Ok(written)
    }

    fn output(self: Box<Self>) -> Output {
        let with_result = || self.nodes.list.iter().filter_map(|node| Some((node, node.state.computed?)));
        let mut table = Table::of_nodes(&[], &self.names);
        if self.wanted.table {
            for (node, _) in with_result() {
                table.push([node.key.clone()].into_iter().chain(self.values_of(node).iter().cloned()));
            }
        }
        let rows =
            || Comparable::Rows(with_result().map(|(node, values)| (node.id as u64, values)).collect());
        Output { comparable: self.wanted.comparable.then(rows), ..table.into() }
    }
}

/// Reads the stored values of the nodes that have any.
pub async fn export(partition: &Partition, names: &[String]) -> Result<Table> {
    let mut table = Table::of_nodes(&[], names);
    for node in nodes::read(partition, names, true, |stored| stored).await? {
        table.push([node.key].into_iter().chain(node.state));
    }
    Ok(table)
}
