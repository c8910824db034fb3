//! Reads many small rows faster, since a record costs the server and the driver more than its values do.

use super::{Db, Row};
use crate::error::Result;
use crate::project::templates::built_in;
use crate::project::{Query, Value};

impl Db {
    /// Like `each`, but the server first gathers all rows in its heap, and an error has no place in the template.
    pub async fn each_packed<const N: usize>(
        &self,
        query: &Query,
        columns: [&str; N],
        mut take: impl FnMut([Value; N]) -> Result<()>,
    ) -> Result<()> {
        let packing = built_in("runner/packed", serde_json::json!({ "columns": columns[..] }))?;
        let packed = packing.spliced("statement", query.statement.text()).query().with_all(&query.parameters);
        let items = |list| if let Value::List(items) = list { items } else { Vec::new() };
        let unpack = |record: Row| {
            items(record.value("rows")?)
                .into_iter()
                .filter_map(|row| items(row).try_into().ok())
                .try_for_each(&mut take)
        };
        self.each(&packed, unpack).await
    }
}
