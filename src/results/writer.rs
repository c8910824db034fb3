//! Writes a difference in batches, under the lease.

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{StreamExt, TryStreamExt, stream};
use indicatif::ProgressBar;
use tokio::sync::Mutex;

use crate::coordination::Lease;
use crate::cypher::Query;
use crate::db::{self, Db};
use crate::error::Result;

/// Writes batches side by side under a region's lease, and advances its progress bar.
#[derive(Clone, Copy)]
pub struct Writer<'a> {
    pub db: &'a Db,
    pub lease: &'a Lease,
    pub bar: &'a ProgressBar,
    pub batch_size: usize,
    /// How many batches are under way at once.
    pub lanes: usize,
    /// Whether batches may lock the same nodes. If so, they go one at a time after the first deadlock.
    pub may_share_nodes: bool,
}

impl<'a> Writer<'a> {
    pub fn new(db: &'a Db, lease: &'a Lease, bar: &'a ProgressBar) -> Self {
        Self { db, lease, bar, batch_size: 10_000, lanes: 3, may_share_nodes: false }
    }

    /// Sends one statement for each batch of `items`, and adds up what they return as `written`.
    pub async fn write<T: Sync>(self, items: &[T], query: impl Fn(&[T]) -> Query + Sync) -> Result<u64> {
        let query = &query;
        self.each_batch(items, |batch| async move {
            Ok(self.lease.write_once(self.db, &query(batch)).await?.get("written").unwrap_or(0))
        })
        .await
    }

    /// Calls `write`, which must be one whole transaction, on each batch of `items`, and adds up what it gives.
    /// A batch is sent again after a deadlock, and in halves if the server lacks the memory for it.
    pub async fn each_batch<'i, T: Sync, F: Future<Output = Result<u64>> + Send>(
        self,
        items: &'i [T],
        write: impl Fn(&'i [T]) -> F + Sync,
    ) -> Result<u64> {
        let write = &write;
        let have_deadlocked = &AtomicBool::new(false);
        let turn = &Mutex::new(());
        let attempt = move |part| async move {
            let _turn = if have_deadlocked.load(Ordering::Relaxed) { Some(turn.lock().await) } else { None };
            let outcome = write(part).await;
            if self.may_share_nodes && outcome.as_ref().is_err_and(|error| error.has_code("DeadlockDetected"))
            {
                have_deadlocked.store(true, Ordering::Relaxed);
            }
            outcome
        };
        let write_from = |start: usize| async move {
            let batch = &items[start..items.len().min(start + self.batch_size)];
            let written = db::in_halves(batch, |part| db::retrying(move || attempt(part))).await?;
            self.bar.inc(batch.len() as u64);
            Result::<u64>::Ok(written.into_iter().sum())
        };
        let starts = stream::iter((0..items.len()).step_by(self.batch_size));
        Ok(starts
            .map(write_from)
            .buffer_unordered(self.lanes)
            .try_collect::<Vec<_>>()
            .await?
            .into_iter()
            .sum())
    }
}
