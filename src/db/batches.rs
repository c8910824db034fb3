//! Batches that shrink until the server has the memory for them.

use crate::db;
use crate::error::Result;

/// Calls `write` on the items, and on each half of any slice that runs out of transaction memory.
pub async fn in_halves<'a, T, R, F: Future<Output = Result<R>>>(
    items: &'a [T],
    write: impl Fn(&'a [T]) -> F,
) -> Result<Vec<R>> {
    let (mut rest, mut size, mut outcomes) = (items, items.len(), Vec::new());
    while !rest.is_empty() {
        let (batch, after) = rest.split_at(size.min(rest.len()));
        match write(batch).await {
            Err(error) if db::is_out_of_memory(&error) && batch.len() > 1 => {
                size = batch.len().div_ceil(2);
                tracing::debug!("out of transaction memory; going on with batches of {size}");
            }
            outcome => {
                outcomes.push(outcome?);
                rest = after;
            }
        }
    }
    Ok(outcomes)
}
