//! Looks up both ends of every relationship before any is written, so that a file with too many bad rows writes nothing.

use std::sync::Arc;

use futures_util::TryStreamExt;

use super::reader::{Extent, Reader};
use super::rejects::Rejects;
use super::target::WriteStatement;
use crate::cypher::Value;
use crate::db::Db;
use crate::error::Result;

/// Fails if `finder` refuses more rows than may be rejected. Fewer are left for the write to reject.
pub async fn check(
    db: &Db,
    finder: &WriteStatement,
    rejects: &Rejects,
    size: usize,
    reader: &Arc<Reader>,
) -> Result<()> {
    let mut refused = Vec::new();
    let mut batches = reader.batches(Extent::ToWrite, size);
    while let Some(rows) = batches.try_next().await? {
        let column = |index: usize| rows.iter().map(|row| &row.values[index]).collect::<Value>();
        let query = finder.query.clone().with_list("columns", (0..finder.keys_of_the_ends()).map(column));
        let refusals = finder.refusals(&rows, &db.read(&query).await?)?.into_iter();
        refused.extend(refusals.map(|(row, reason)| (row.place.clone(), reason, row.written.clone())));
        if refused.len() as u64 > rejects.left() {
            refused.sort_by_key(|(place, ..)| place.number());
            return refused
                .into_iter()
                .try_for_each(|(place, reason, row)| rejects.add(&place, reason, &row));
        }
    }
    Ok(())
}
