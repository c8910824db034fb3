//! Ends transactions and drops graphs, in the only order that leaves none.
//!
//! A terminated projection or filter runs to its end, and its graph still appears. So graphs are listed
//! only when the transactions have left.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::activity::{self, Activity, Graph};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::project::templates::runner;

const POLL: Duration = Duration::from_millis(50);
const PATIENCE_WITH_THE_DEAD: Duration = Duration::from_secs(60);

#[derive(Debug, Default, Serialize)]
pub struct Swept {
    pub runs: BTreeSet<String>,
    pub graphs: Vec<String>,
    pub transactions: usize,
}

/// Terminates the `doomed` transactions, waits until none is running a statement, and counts them.
pub async fn end_transactions(
    db: &Db,
    patience: Duration,
    doomed: impl Fn(&Activity) -> bool,
) -> Result<usize> {
    let (start, mut ended) = (Instant::now(), 0);
    loop {
        let mut found = activity::transactions(db).await?;
        found.retain(&doomed);
        // An idle one that is terminated has freed its locks, but stays listed until its connection closes, and
        // meanwhile can keep other transactions from being tagged.
        let idle = Vec::from_iter(found.extract_if(.., |other| other.terminated && !other.busy));
        if !idle.is_empty() {
            let _ = db
                .read(
                    &runner("disconnect")
                        .with_list("connections", idle.iter().map(|other| &other.connection)),
                )
                .await;
        }
        let Some(first) = found.first() else { return Ok(ended) };
        if start.elapsed() > patience {
            return Err(Error::later(format!(
                "{} of run {} has been terminated, but is still running",
                first.id, first.run
            ))
            .hint("`gdsrun clean`, or the next run, removes any graph that it leaves"));
        }
        let fresh: Vec<&String> =
            found.iter().filter(|other| !other.terminated).map(|other| &other.id).collect();
        if fresh.is_empty() {
            tokio::time::sleep(POLL).await;
        } else {
            ended += fresh.len();
            db.read(&runner("terminate").with_list("ids", fresh)).await?;
        }
    }
}

pub async fn drop_graphs(db: &Db, doomed: impl Fn(&Graph) -> bool) -> Result<Vec<String>> {
    let mut graphs = activity::graphs(db).await?;
    graphs.retain(doomed);
    for Graph { name, database } in &graphs {
        db.read(&runner("drop_graph").with("graph", name).with("database", database)).await?;
    }
    Ok(graphs.into_iter().map(|graph| graph.name).collect())
}

/// Removes what dead runs left on one server; with `only`, what that run has, alive or not.
pub async fn sweep(db: &Db, has_gds: bool, only: Option<&str>) -> Result<Swept> {
    // Graphs first: a run shows its presence before it projects, so a live one is then always seen.
    let graphs = if has_gds { activity::graphs(db).await? } else { Vec::new() };
    let transactions = activity::transactions(db).await?;

    let runs: BTreeSet<String> = (graphs.iter().filter_map(Graph::run))
        .chain(transactions.iter().map(|other| other.run.as_str()))
        .filter(|&run| only.map_or_else(|| !activity::is_alive(run, &transactions), |only| only == run))
        .map(String::from)
        .collect();
    if runs.is_empty() {
        return Ok(Swept::default());
    }
    let ended = end_transactions(db, PATIENCE_WITH_THE_DEAD, |other| runs.contains(&other.run)).await;
    let graphs = match has_gds {
        true => drop_graphs(db, |graph| graph.run().is_some_and(|run| runs.contains(run))).await?,
        false => Vec::new(),
    };
    Ok(Swept { transactions: ended?, graphs, runs })
}
