//! A partition's nodes, and the test that a job's row is about one of them.

use std::collections::HashMap;

use serde_json::json;

use super::partition::Partition;
use super::values;
use crate::cypher::{self, Statement, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::text;

pub const NODES_A_QUERY: usize = 50_000;
/// How many rows about unknown nodes are kept, so that an error can show one of them.
const ROWS_KEPT: usize = 1_000;

/// One node of a partition. `T` is what a kind of result remembers about it.
pub struct Node<T> {
    pub id: i64,
    pub key: Value,
    pub state: T,
}

/// The step whose rows are the result. An error about a row points at its place.
#[derive(Clone)]
pub struct ResultStep(pub Statement);

/// A partition's nodes, against which each row of the result is checked.
pub struct PartitionNodes<T> {
    /// The nodes, sorted by id. In this order a write touches each page of the store once.
    pub list: Vec<Node<T>>,
    pub source: ResultStep,
    /// The node ids in rows that are about no node in `list`.
    unknown: Vec<i64>,
    /// The first of those rows as text, by node id.
    unknown_rows: HashMap<i64, String>,
}

/// Reads the partition's nodes in the order of their ids. `state` gets the stored values of `properties`.
pub async fn read<T>(
    partition: &Partition,
    properties: &[String],
    only_with_result: bool,
    mut state: impl FnMut(Vec<Value>) -> T,
) -> Result<Vec<Node<T>>> {
    let names =
        json!({ "properties": properties, "only_with_result": only_with_result, "only_listed": false });
    let mut list = Vec::new();
    let take = |row: Row| {
        let Value::List(stored) = row.value("stored")? else { return Ok(()) };
        list.push(Node { id: row.get("node")?, key: row.key()?, state: state(stored) });
        Ok(())
    };
    partition.each(&partition.query("nodes", names)?, take).await?;
    list.sort_unstable_by_key(|node| node.id);
    list.shrink_to_fit();
    Ok(list)
}

impl ResultStep {
    /// Points `error` at the last place where the step names `column`.
    pub fn blame(&self, column: &str, error: Error) -> Error {
        let code = cypher::code(self.0.text());
        let named =
            code.iter().rfind(|token| token.kind != cypher::TokenKind::Parameter && token.name() == column);
        self.0.blame(error, named.or(code.last()).map_or(0..0, |token| token.span.clone()))
    }

    /// Reads a column that must hold a node's id.
    pub fn node_id(&self, row: &Row, column: &str) -> Result<i64> {
        match row.value(column)? {
            Value::Integer(id) => Ok(id),
            other => {
                let error = Error::usage(format!(
                    "`{column}` is {}, which is no node's id",
                    text::shown(&other.to_string())
                ));
                Err(self.blame(column, error.hint(format!("return GDS's nodeId, or id(n), AS {column}"))))
            }
        }
    }

    /// Reads a column that will become a property, and refuses a value that Neo4j cannot store.
    pub fn storable(&self, row: &Row, column: &str) -> Result<Value> {
        values::storable(row.value(column)?).map_err(|(value, why)| {
            let value = text::shown(&value.to_string());
            let error =
                Error::usage(format!("`{column}` is {value}, and Neo4j cannot store {why} in a property"));
            self.blame(
                column,
                error.hint("return a number, text, boolean, time or point, or a list of one of these"),
            )
        })
    }

    /// Builds the error for two rows about the same thing. `what` names that thing, as in `the node 'a'`.
    pub fn twice(&self, what: String) -> Error {
        let error = Error::usage(format!("two rows are about {what}"));
        self.blame(
            "node",
            error.hint("return one row for each, with DISTINCT or an aggregation such as max()"),
        )
    }

    /// The error for a `column` that names a node which the result must not touch.
    pub async fn foreign(
        &self,
        partition: &Partition,
        column: &str,
        node: i64,
        wanted: &str,
        row: Option<&str>,
    ) -> Error {
        let describing = match partition.query("describe", json!({})) {
            Ok(query) => partition.db.read(&query.with("node", node)).await,
            Err(error) => Err(error),
        };
        let described = describing.ok().and_then(|rows| rows.first()?.values().ok());
        let found = described.map_or("no node".into(), |about| format!("a node with {}", Value::Map(about)));
        let row = row.map(|row| format!("; the row is {row}")).unwrap_or_default();
        let error = Error::usage(format!("`{column}` must be {wanted}, but {node} is {found}{row}"));
        let hint = r#"project only {{ in_tenant("n") }} AND {{ in_region("n") }}, and leave other labels out of the rows"#;
        self.blame(column, error.hint(hint))
    }
}

impl<T> PartitionNodes<T> {
    pub fn new(list: Vec<Node<T>>, source: ResultStep) -> Self {
        Self { list, source, unknown: Vec::new(), unknown_rows: HashMap::new() }
    }

    pub fn ids(&self) -> Vec<i64> {
        self.list.iter().map(|node| node.id).collect()
    }

    pub fn find(&self, id: i64) -> Option<usize> {
        self.list.binary_search_by_key(&id, |node| node.id).ok()
    }

    /// The place in `list` of the row's `node`. A row about any other node is set aside for `check_unknown`.
    pub fn of_row(&mut self, row: &Row) -> Result<Option<usize>> {
        let id = self.source.node_id(row, "node")?;
        let place = self.find(id);
        if place.is_none() {
            if self.unknown.len() < ROWS_KEPT {
                let shown =
                    console::truncate_str(&Value::Map(row.values()?).to_string(), 200, "…").into_owned();
                self.unknown_rows.entry(id).or_insert(shown);
            }
            self.unknown.push(id);
        }
        Ok(place)
    }

    pub fn twice(&self, place: usize) -> Error {
        self.source.twice(format!("the node with the key {}", self.list[place].key))
    }

    /// Refuses rows about nodes that are not the partition's. Returns the number of the other unknown rows,
    /// whose nodes have joined the partition since it was read and get their result from the next run.
    pub async fn check_unknown(&self, partition: &Partition) -> Result<u64> {
        let names = json!({ "properties": [], "only_with_result": false, "only_listed": true });
        for chunk in self.unknown.chunks(NODES_A_QUERY) {
            let asking = partition.query("nodes", names.clone())?.with_list("nodes", chunk.iter().copied());
            let mut newcomers: Vec<i64> = Vec::new();
            let take = |row: Row| {
                newcomers.push(row.get("node")?);
                Ok(())
            };
            partition.each(&asking, take).await?;
            newcomers.sort_unstable();
            if let Some(&id) = chunk.iter().find(|id| newcomers.binary_search(id).is_err()) {
                let target = &partition.target;
                let wanted = format!(
                    "a `{}` of tenant `{}` in the region `{}`",
                    target.tenant.schema.label, target.tenant.name, target.region.name
                );
                let row = self.unknown_rows.get(&id).map(String::as_str);
                return Err(self.source.foreign(partition, "node", id, &wanted, row).await);
            }
        }
        Ok(self.unknown.len() as u64)
    }
}
