//! Several rows in one record, since a record costs server and driver more than its values do.

use super::statement::{Columns, Query};
use super::templates::built_in;
use crate::error::Result;

impl Query {
    /// The same rows, packed. The server first gathers all of them in its heap, and an error has no place in
    /// the template.
    pub fn packed(&self, columns: Columns) -> Result<Self> {
        let packing = built_in("runner/packed", serde_json::json!({ "columns": columns }))?;
        let file = format!("{} (packed)", self.statement.file());
        let statement =
            packing.spliced("statement", self.statement.text()).with_packed_columns(file, columns);
        Ok(Self { statement, parameters: self.parameters.clone() })
    }
}
