//! Writes rows side by side, in lanes that each write one batch at a time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::{Barrier, mpsc};
use tokio::task::JoinSet;

use super::deal::{self, Locks};
use super::reader::{Extent, MappedRow, Reader};
use super::rejects::Rejects;
use super::report::RowCounter;
use super::target::WriteStatement;
use crate::cypher::Value;
use crate::db::{self, BatchQueue, Db};
use crate::error::{Error, Result};
use crate::text;

/// What the batches of all lanes may take together, in bytes.
const MEMORY: usize = 80 << 20;

/// The workers that write a load's rows. Each lane is a task with its own queue, and runs one transaction at
/// a time.
pub struct Lanes {
    pub db: Db,
    pub writer: WriteStatement,
    pub batch_size: usize,
    pub rejects: Arc<Rejects>,
    pub tally: RowCounter,
    /// For each lane, the line up to which it has written all its rows.
    pub passed: Vec<AtomicU64>,
}

struct RowBatch {
    rows: Vec<MappedRow>,
    /// The round's last line if this batch is in the round's last stage (see `deal`), and otherwise `None`.
    through: Option<u64>,
}

impl Lanes {
    /// The line up to which every row is in the database.
    pub fn line(&self) -> u64 {
        self.passed.iter().map(|line| line.load(Ordering::Relaxed)).min().unwrap_or(0)
    }

    /// Writes all of the reader's rows, and returns when they are written or a lane has failed.
    pub async fn run(self: &Arc<Self>, reader: Arc<Reader>) -> Result<()> {
        let mut tasks = JoinSet::new();
        let mut queues = Vec::new();
        let barrier = Arc::new(Barrier::new(self.passed.len()));
        for lane in 0..self.passed.len() {
            let (queue, batches) = mpsc::channel(1);
            queues.push(queue);
            tasks.spawn(self.clone().drain(lane, batches, barrier.clone()));
        }
        let lanes = self.clone();
        let resumed = self.line();
        tasks.spawn_blocking(move || lanes.fill(&reader, resumed, &queues));
        while let Some(outcome) = tasks.join_next().await {
            outcome.map_err(crate::process::bug)??;
        }
        Ok(())
    }

    /// Reads rounds of rows, and deals them to the lanes' queues. Rows up to the line `resumed` are skipped.
    fn fill(&self, reader: &Reader, resumed: u64, queues: &[mpsc::Sender<RowBatch>]) -> Result<()> {
        let stages_a_round = deal::stages(Vec::new(), self.writer.locks, queues.len()).len();
        // A lane that takes no more batches has failed, and reports why.
        let hand_out = |round: Vec<MappedRow>| {
            let Some(last) = round.last().map(|row| row.place.number()) else { return true };
            (1..).zip(deal::stages(round, self.writer.locks, queues.len())).all(|(stage, batches)| {
                let through = (stage == stages_a_round).then_some(last);
                queues
                    .iter()
                    .zip(batches)
                    .all(|(queue, rows)| queue.blocking_send(RowBatch { rows, through }).is_ok())
            })
        };
        let (mut round, mut weight) = (Vec::new(), 0);
        reader.each(Extent::ToWrite, |row| {
            if row.place.number() <= resumed {
                self.tally.skip();
                return true;
            }
            weight += row.written.len() + row.values.iter().map(weigh).sum::<usize>();
            round.push(row);
            if round.len() < self.batch_size * queues.len() * stages_a_round && weight < MEMORY {
                return true;
            }
            weight = 0;
            hand_out(std::mem::take(&mut round))
        })?;
        hand_out(round);
        Ok(())
    }

    /// Writes the batches of one lane, in smaller parts if the server is short of memory.
    async fn drain(
        self: Arc<Self>,
        lane: usize,
        mut batches: mpsc::Receiver<RowBatch>,
        barrier: Arc<Barrier>,
    ) -> Result<()> {
        let mut most = self.batch_size;
        let mut has_gap = false;
        while let Some(RowBatch { mut rows, through }) = batches.recv().await {
            // The index is faster in key order. The sort is stable, so a key's last row stays last.
            rows.sort_by(|one, other| one.values[0].order(&other.values[0]));
            let mut queue = BatchQueue::even(&rows, most);
            while let Some(part) = queue.current() {
                match self.write(part).await {
                    Ok(is_whole) => {
                        has_gap |= !is_whole;
                        queue.advance();
                    }
                    Err(error) if db::is_out_of_memory(&error) && part.len() > 1 => {
                        most = queue.shrink();
                        tracing::info!(
                            "the server is short of memory; trying batches of {}",
                            text::plural(most, "row")
                        );
                    }
                    Err(error) => return Err(explain(error)),
                }
            }
            // A later load must try a rejected relationship again, since its end may exist by then.
            if let Some(line) = through
                && !has_gap
            {
                self.passed[lane].store(line, Ordering::Relaxed);
            }
            if matches!(self.writer.locks, Locks::Ends { .. }) {
                barrier.wait().await;
            }
        }
        Ok(())
    }

    /// Writes one batch, and returns whether the database took every row.
    async fn write(&self, rows: &[MappedRow]) -> Result<bool> {
        let column = |index: usize| rows.iter().map(|row| &row.values[index]).collect::<Value>();
        let query = self.writer.query.clone().with_list("columns", (0..rows[0].values.len()).map(column));
        let outcome = self.db.write(&query).await?;
        self.tally.add((rows.len() - outcome.rows.len()) as u64, outcome.created);

        let mut refused = self.writer.refusals(rows, &outcome.rows)?;
        refused.sort_by_key(|(row, _)| row.place.number());
        for (row, reason) in refused {
            self.tally.refuse();
            self.rejects.add(&row.place, reason, &row.written)?;
        }
        Ok(outcome.rows.is_empty())
    }
}

/// Estimates the bytes that one value costs, counting its copies: one round is being filled, one is queued,
/// and one is being written, which the driver copies into its own, larger values.
fn weigh(value: &Value) -> usize {
    350 + match value {
        Value::Text(text) => 7 * (32 + text.len()),
        Value::List(items) => items.iter().map(weigh).sum(),
        _ => 0,
    }
}

fn explain(error: Error) -> Error {
    if db::is_violation(&error) {
        return error.hint("another constraint forbids a row; SHOW CONSTRAINTS lists them");
    }
    error
}
