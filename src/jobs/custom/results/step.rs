//! Reads the columns of a result's rows, and points an error about one at its place in the step.

use serde_json::json;

use crate::cypher::{self, Statement, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::results::{self, Shape};
use crate::store::Partition;
use crate::text;

/// The step whose rows are a result.
#[derive(Clone)]
pub struct ResultStep(pub Statement);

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
        results::storable(row.value(column)?).map_err(|(value, why)| {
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
        shape: &Shape,
        column: &str,
        node: i64,
        wanted: &str,
        row: Option<&str>,
    ) -> Error {
        let describing = match partition.query("stored/describe", shape, json!({})) {
            Ok(query) => partition.db.read(&query.with("node", node)).await,
            Err(error) => Err(error),
        };
        let described = describing.ok().and_then(|rows| rows.first()?.values().ok());
        let found = described.map_or("no node".into(), |about| format!("a node with {}", Value::Map(about)));
        let row = row.map(|row| format!("; the row is {row}")).unwrap_or_default();
        let error = Error::usage(format!("`{column}` must be {wanted}, but {node} is {found}{row}"));
        let hint = r#"project only {{ in_tenant("n") }} AND {{ in_region("n") }}, and give any other label in the rows a [[result]] of its own"#;
        self.blame(column, error.hint(hint))
    }
}
