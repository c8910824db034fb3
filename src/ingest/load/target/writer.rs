//! The statement that writes a batch, and the reasons for the rows that it refuses.

use itertools::Itertools;

use crate::cypher::Query;
use crate::db::Row;
use crate::error::{Error, Result};
use crate::ingest::load::deal::Locks;
use crate::ingest::load::reader::MappedRow;

/// The statement that writes one batch, with what the lanes need to know about it.
pub struct WriteStatement {
    /// The query takes a batch as `$columns`, with a list for each of a row's values. It returns the rows
    /// that it refuses.
    pub query: Query,
    pub locks: Locks,
    /// The start and the end of a relationship. This is empty for nodes.
    pub(super) ends: Vec<EndNames>,
}

/// The label and the key properties of one end of a relationship, as a refusal names them.
pub(super) struct EndNames {
    pub label: String,
    pub keys: Vec<String>,
}

impl WriteStatement {
    /// How many of a row's first values find the ends.
    pub fn keys_of_the_ends(&self) -> usize {
        self.ends.iter().map(|end| end.keys.len()).sum()
    }

    /// The rows that the statement refused, each with the reason: its node is another tenant's, or one
    /// of its ends matched no node or several.
    pub fn refusals<'r>(
        &self,
        rows: &'r [MappedRow],
        returned: &[Row],
    ) -> Result<Vec<(&'r MappedRow, Error)>> {
        let mut refusals = Vec::new();
        for refused in returned {
            let row: usize = refused.get("row")?;
            if self.ends.is_empty() {
                let reason = Error::usage("another tenant's node has got the row's key during the load")
                    .hint("tenants that share a key need a constraint that includes the tenant, and --tenant-column");
                refusals.push((&rows[row], reason));
                continue;
            }
            let starts: u64 = refused.get("starts")?;
            let ends: u64 = refused.get("ends")?;
            // The start is blamed first. In a row, the values of the end's key follow those of the start's.
            let is_start_wrong = starts != 1;
            let EndNames { label, keys } = if is_start_wrong { &self.ends[0] } else { &self.ends[1] };
            let found = if is_start_wrong { starts } else { ends };
            let first = if is_start_wrong { 0 } else { self.ends[0].keys.len() };
            let mut pairs =
                keys.iter().zip(&rows[row].values[first..]).map(|(key, value)| format!("{key} = {value}"));
            let key = pairs.join(", ");
            let reason = match found {
                0 => Error::usage(format!("no `{label}` has {key}")).hint("load the nodes first"),
                _ => Error::usage(format!("several `{label}` nodes have {key}"))
                    .hint("add --tenant, or name the whole key by repeating --from or --to"),
            };
            refusals.push((&rows[row], reason));
        }
        Ok(refusals)
    }
}
