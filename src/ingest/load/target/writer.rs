//! The statement that writes a batch, and the reasons for the rows that it refuses.

use crate::cypher::Query;
use crate::db::Outcome;
use crate::error::{Error, Result};
use crate::ingest::load::deal::Locks;
use crate::ingest::load::reader::Row;

pub struct WriteStatement {
    /// Takes a batch as `$columns`, a list for each of a row's values, and returns the rows that it refuses.
    pub query: Query,
    pub locks: Locks,
    /// The labels and keys of a relationship's ends.
    pub(super) ends: Vec<(String, Vec<String>)>,
}

impl WriteStatement {
    pub fn refusals<'r>(&self, rows: &'r [Row], outcome: &Outcome) -> Result<Vec<(&'r Row, Error)>> {
        let mut refusals = Vec::new();
        for refused in &outcome.rows {
            let (row, starts, ends): (usize, u64, u64) =
                (refused.get("row")?, refused.get("starts")?, refused.get("ends")?);
            let (end, found, first) =
                if starts == 1 { (1, ends, self.ends[0].1.len()) } else { (0, starts, 0) };
            let (label, keys) = &self.ends[end];
            let pairs =
                keys.iter().zip(&rows[row].values[first..]).map(|(key, value)| format!("{key} = {value}"));
            let key = Vec::from_iter(pairs).join(", ");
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
