//! Writes one tile's results, a transaction for each batch.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::batches;
use super::figures::SnapFigures;
use super::settings::SnapSettings;
use super::snapped::Snapped;
use crate::coordination::Lease;
use crate::cypher::Query;
use crate::db::in_halves;
use crate::error::Result;
use crate::geo::Position;
use crate::run::Context;
use crate::{progress, text};

const WRITERS: usize = 8;
const LOG_EVERY: Duration = Duration::from_secs(10);

/// The outcome of writing one batch.
struct WrittenBatch {
    /// The position of the batch's first event, for the progress message.
    position: Option<Position>,
    sent: u64,
    written: u64,
    /// How many transactions the batch took. There are several if the server lacked the memory for one.
    transactions: usize,
    time: Duration,
}

pub async fn write(
    context: &Context,
    lease: &Lease,
    settings: &SnapSettings,
    results: &[Snapped<'_>],
    figures: &mut SnapFigures,
) -> Result<()> {
    context.step("write");
    progress::count(&context.bar, results.len() as u64);
    let mut cuts =
        batches::cut(results, settings.batch_size, |result| result.link.map(|link| link.road.node));
    // In this order the server touches each page of its store once.
    for batch in &mut cuts {
        batch.sort_unstable_by_key(|result| result.event.node);
    }
    let cuts = &cuts;
    let write = |number: usize| async move {
        let batch = &cuts[number];
        let start = Instant::now();
        let outcomes =
            in_halves(batch, |batch| async move { lease.write(&context.data, &query(context, batch)).await })
                .await?;
        let written = outcomes.iter().map(|outcome| outcome.get::<u64>("written")).sum::<Result<u64>>()?;
        let time = start.elapsed();
        tokio::time::sleep(Duration::from_millis(settings.pause_ms)).await;
        Result::<_>::Ok(WrittenBatch {
            position: batch[0].event.position,
            sent: batch.len() as u64,
            written,
            transactions: outcomes.len(),
            time,
        })
    };
    let writers = if settings.pause_ms == 0 { WRITERS } else { 1 };
    let mut batches = stream::iter(0..cuts.len()).map(write).buffer_unordered(writers);
    let mut logged = Instant::now();
    while let Some(WrittenBatch { position, sent, written, transactions, time }) = batches.try_next().await? {
        figures.add_batch(sent, written, transactions, time);
        figures.note(context);
        let place = position.map(|[longitude, latitude]| format!(", now near {latitude:.3}, {longitude:.3}"));
        let message =
            format!("{} written{}", text::plural(figures.written, "event"), place.unwrap_or_default());
        if context.bar.is_hidden() && logged.elapsed() >= LOG_EVERY {
            tracing::info!("{}: {message}", context.target.region.name);
            logged = Instant::now();
        }
        context.bar.inc(sent);
        context.bar.set_message(message);
    }
    Ok(())
}

fn query(context: &Context, batch: &[Snapped]) -> Query {
    let roads = || batch.iter().map(|result| result.link.map(|link| link.road));
    (context.query("write"))
        .with_list("nodes", batch.iter().map(|result| result.event.node))
        .with_list("keys", batch.iter().map(|result| &result.event.key))
        .with_list("roads", roads().map(|road| road.map(|road| road.node)))
        .with_list("road_keys", roads().map(|road| road.map(|road| &road.key)))
        .with_list("metres", batch.iter().map(|result| result.link.map(|link| link.metres)))
}
