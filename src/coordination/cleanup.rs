//! Ends transactions and then drops graphs. Only this order leaves no graph behind.
//!
//! A terminated projection or filter runs to its end, and its graph still appears. So graphs are listed
//! only when the transactions have left.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::activity::{self, Activity, Graph};
use super::{catalog, garbage};
use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::text;

const POLL: Duration = Duration::from_millis(50);
/// A wait that lasts longer than this is logged.
const SILENCE: Duration = Duration::from_secs(2);
/// GDS looks every 10 s whether an algorithm has been terminated.
const WAIT_FOR_THE_DEAD: Duration = Duration::from_secs(14);

/// What a cleanup has removed. `gdsrun clean --json` prints it.
#[derive(Debug, Default, Serialize)]
pub struct Collected {
    pub runs: BTreeSet<String>,
    pub graphs: Vec<String>,
    /// The pipelines and models.
    pub models: Vec<String>,
    pub transactions: usize,
    /// Terminated transactions whose statement has not ended yet. The gate counts their heap.
    pub still_running: Vec<String>,
}

/// The result of `end_transactions`.
pub struct Ended {
    /// How many transactions were terminated.
    pub count: usize,
    /// The terminated transactions whose statement is still running.
    pub running: Vec<Activity>,
}

impl Collected {
    /// Logs how many graphs were dropped, if any were.
    pub fn announce(&self) {
        if !self.graphs.is_empty() {
            tracing::info!("Dropped {} that dead runs had left", text::plural(self.graphs.len(), "graph"));
        }
    }
}

/// The error for a terminated transaction that could not be waited out.
pub fn still_running(other: &Activity) -> Error {
    Error::later(format!("{} of run {} has been terminated, but is still running", other.id, other.run))
        .hint("`gdsrun clean`, or the next run, removes any graph that it leaves")
}

/// Terminates the `doomed` transactions, and waits for at most `limit` until the `awaited` among them have
/// left.
pub async fn end_transactions(
    db: &Db,
    limit: Duration,
    doomed: impl Fn(&Activity) -> bool,
    awaited: impl Fn(&Activity) -> bool,
) -> Result<Ended> {
    let start = Instant::now();
    let mut count = 0;
    let mut is_logged = false;
    loop {
        let mut running = activity::transactions(db).await?;
        running.retain(&doomed);
        // An idle transaction that is terminated has freed its locks. But it stays listed until its
        // connection closes, and meanwhile can keep other transactions from being tagged.
        let idle = Vec::from_iter(running.extract_if(.., |other| other.terminated && !other.busy));
        if !idle.is_empty() {
            let connections = idle.iter().map(|other| &other.connection);
            let _ = db.read(&runner("disconnect").with_list("connections", connections)).await;
        }
        let fresh: Vec<_> = running.iter().filter(|other| !other.terminated).map(|other| &other.id).collect();
        let has_terminated = !fresh.is_empty();
        if has_terminated {
            count += fresh.len();
            db.read(&runner("terminate").with_list("ids", fresh)).await?;
        }
        let first_awaited = running.iter().find(|other| awaited(other));
        if start.elapsed() > limit || !has_terminated && first_awaited.is_none() {
            return Ok(Ended { count, running });
        }
        if let Some(other) = first_awaited
            && !is_logged
            && start.elapsed() > SILENCE
        {
            tracing::info!(
                "Waiting up to {} s for a terminated statement of run {}",
                limit.as_secs(),
                other.run
            );
            is_logged = true;
        }
        if !has_terminated {
            tokio::time::sleep(POLL).await;
        }
    }
}

/// Drops the graphs for which `doomed` is true, and returns their names.
pub async fn drop_graphs(db: &Db, doomed: impl Fn(&Graph) -> bool) -> Result<Vec<String>> {
    let mut graphs = catalog::graphs(db).await?;
    graphs.retain(doomed);
    for graph in &graphs {
        catalog::drop_graph(db, &graph.name, &graph.database).await?;
    }
    Ok(graphs.into_iter().map(|graph| graph.name).collect())
}

/// Removes what dead runs have left on one server. It waits a while for those of their statements that are
/// `awaited`.
pub async fn collect_garbage(
    db: &Db,
    has_gds: bool,
    awaited: impl Fn(&Activity) -> bool,
) -> Result<Collected> {
    let graphs = if has_gds { catalog::graphs(db).await? } else { Vec::new() };
    let runs = garbage::dead_runs(&graphs, &activity::transactions(db).await?);
    if runs.is_empty() {
        return Ok(Collected::default());
    }
    remove(db, has_gds, runs, awaited).await
}

/// Removes all that one run has on one server, whether it is alive or not.
pub async fn end_run(db: &Db, has_gds: bool, run: &str) -> Result<Collected> {
    let mut collected = remove(db, has_gds, BTreeSet::from([run.to_owned()]), |_| true).await?;
    if collected.transactions == 0 && collected.graphs.is_empty() && collected.still_running.is_empty() {
        collected.runs.clear();
    }
    Ok(collected)
}

async fn remove(
    db: &Db,
    has_gds: bool,
    runs: BTreeSet<String>,
    awaited: impl Fn(&Activity) -> bool,
) -> Result<Collected> {
    let ended = end_transactions(db, WAIT_FOR_THE_DEAD, |other| runs.contains(&other.run), awaited).await?;
    let is_theirs = |graph: &Graph| graph.owner().is_some_and(|owner| runs.contains(owner.run));
    let graphs = if has_gds { drop_graphs(db, is_theirs).await? } else { Vec::new() };
    let still_running = ended.running.into_iter().map(|other| other.id).collect();
    Ok(Collected { transactions: ended.count, still_running, graphs, runs, models: Vec::new() })
}
