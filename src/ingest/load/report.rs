//! What a load has done, while it runs and afterwards.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};
use serde::Serialize;

use crate::cypher::Value;
use crate::{progress, text};

/// The result of a load. `gdsrun load --json` prints it.
#[derive(Debug, Serialize)]
pub struct Report {
    pub source: String,
    /// The label, if nodes were loaded.
    pub label: Option<String>,
    /// The relationship type, if relationships were loaded.
    pub relationship: Option<String>,
    pub tenant: Option<Value>,
    pub dry_run: bool,
    pub properties: Vec<Property>,
    /// How many rows were loaded or rejected. Those of unchanged parts do not count.
    pub rows: u64,
    pub created: u64,
    /// How many rows had a key that existed already, in the database or in an earlier row.
    pub updated: u64,
    /// How many rows repeat the key of an earlier row of the same source. They also count as updated.
    pub repeated: u64,
    /// How many nodes or relationships `delete_missing` has deleted, or in a dry run would delete.
    pub deleted: u64,
    /// How many files the source has.
    pub parts: usize,
    /// How many of them a build has not loaded again.
    pub unchanged_parts: usize,
    /// The outcome of each of a source's tests.
    pub tests: Vec<Value>,
    /// Whether the outcome depends on the order of the rows.
    #[serde(skip)]
    pub has_repeats: bool,
    /// With `delete_missing`, how many keys each tenant has.
    #[serde(skip)]
    pub sizes: BTreeMap<String, u64>,
    pub rejected: u64,
    /// How many rows were skipped because an unfinished load had written them.
    pub skipped: u64,
    /// How many nodes the label, or relationships the type, has after the load, over all tenants.
    pub total: u64,
    pub seconds: f64,
    pub rows_per_second: u64,
    /// The peak memory of the whole process, which is known only on Linux.
    pub peak_memory_bytes: Option<u64>,
}

impl Report {
    /// The sum of two passes over one source.
    pub(super) fn with(self, later: &Self) -> Self {
        let rows = self.rows + later.rows;
        let seconds = self.seconds + later.seconds;
        Self {
            tenant: None,
            rows,
            created: self.created + later.created,
            updated: self.updated + later.updated,
            repeated: self.repeated + later.repeated,
            deleted: self.deleted + later.deleted,
            unchanged_parts: self.unchanged_parts.min(later.unchanged_parts),
            has_repeats: self.has_repeats || later.has_repeats,
            sizes: self.sizes.into_iter().chain(later.sizes.clone()).collect(),
            rejected: self.rejected + later.rejected,
            skipped: self.skipped + later.skipped,
            total: later.total,
            seconds,
            rows_per_second: per_second(rows, Duration::from_secs_f64(seconds)),
            peak_memory_bytes: later.peak_memory_bytes,
            ..self
        }
    }
}

/// One property that the load sets, with the column that it comes from.
#[derive(Debug, Serialize)]
pub struct Property {
    pub name: String,
    pub column: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub key: bool,
    /// Why the property is text, if its first cells looked like another type.
    pub remark: Option<String>,
}

/// Counts what has become of the rows.
#[derive(Default)]
pub struct RowCounter {
    written: AtomicU64,
    created: AtomicU64,
    skipped: AtomicU64,
    refused: AtomicU64,
}

/// What has become of the rows so far.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub written: u64,
    /// How many of the written rows made a new node or relationship.
    pub created: u64,
    /// How many rows were skipped because an unfinished load had written them.
    pub skipped: u64,
    /// How many rows the database refused.
    pub refused: u64,
}

impl RowCounter {
    pub fn add(&self, written: u64, created: u64) {
        self.written.fetch_add(written, Ordering::Relaxed);
        self.created.fetch_add(created, Ordering::Relaxed);
    }

    pub fn skip(&self) {
        self.skipped.fetch_add(1, Ordering::Relaxed);
    }

    pub fn refuse(&self) {
        self.refused.fetch_add(1, Ordering::Relaxed);
    }

    pub fn counts(&self) -> Counts {
        Counts {
            written: self.written.load(Ordering::Relaxed),
            created: self.created.load(Ordering::Relaxed),
            skipped: self.skipped.load(Ordering::Relaxed),
            refused: self.refused.load(Ordering::Relaxed),
        }
    }

    /// Shows the count, rate and time left until dropped: on the bar, or without a terminal in the log.
    pub async fn show(&self, bar: &ProgressBar, total: u64) -> std::convert::Infallible {
        const LOG_EVERY: Duration = Duration::from_secs(10);
        progress::count(bar, total);
        let start = Instant::now();
        let mut logged = Instant::now();
        loop {
            tokio::time::sleep(Duration::from_millis(200)).await;
            let Counts { written, skipped, refused, .. } = self.counts();
            let rows = written + skipped + refused;
            let rate = per_second(written, start.elapsed());
            let message = format!(
                "{} of {} rows, {} a second",
                text::count(rows),
                text::count(total),
                text::count(rate)
            );
            if bar.is_hidden() && rate > 0 && logged.elapsed() >= LOG_EVERY {
                let left = Duration::from_secs(total.saturating_sub(rows) / rate);
                tracing::info!("{message}, {} left", HumanDuration(left));
                logged = Instant::now();
            }
            bar.set_position(rows);
            bar.set_message(message);
        }
    }
}

pub fn per_second(rows: u64, time: Duration) -> u64 {
    (rows as f64 / time.as_secs_f64()) as u64
}
