//! Packs several rows into one record, since a record costs the server and the driver more than its values
//! do.

use super::statement::{Columns, Query};
use super::templates::built_in;
use crate::error::Result;

impl Query {
    /// Wraps the query so that it returns the same rows, several in each record. This has two costs: the
    /// server first gathers all the rows in its heap, and an error can no longer point at a line of the
    /// template.
    pub fn packed(&self, columns: Columns) -> Result<Self> {
        let packing = built_in("runner/packed", serde_json::json!({ "columns": columns }))?;
        let file = format!("{} (packed)", self.statement.file());
        let statement =
            packing.spliced("statement", self.statement.text()).with_packed_columns(file, columns);
        Ok(Self { statement, parameters: self.parameters.clone() })
    }
}
