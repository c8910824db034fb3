//! Looks up both ends of every relationship before any is written, so that a file with too many bad rows writes nothing.

use tokio::sync::Mutex;

use super::reader::{MappedRow, Reader};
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
    reader: Reader,
) -> Result<Reader> {
    let (source, refused) = (&reader.name.clone(), &Mutex::new(Vec::new()));
    let look_up = |rows: Vec<MappedRow>| async move {
        let column = |index: usize| rows.iter().map(|row| &row.values[index]).collect::<Value>();
        let query = finder.query.clone().with_list("columns", (0..finder.keys_of_the_ends()).map(column));
        let found = db.read(&query).await?;
        let mut refused = refused.lock().await;
        let refusals = finder.refusals(&rows, &found)?.into_iter();
        refused.extend(refusals.map(|(row, reason)| (row.line, reason, row.written.clone())));
        if refused.len() as u64 <= rejects.left() {
            return Ok(());
        }
        refused.sort_by_key(|(line, ..)| *line);
        refused.drain(..).try_for_each(|(line, reason, row)| rejects.add(source, line, reason, &row))
    };
    reader.check_in_batches(size, look_up).await
}
