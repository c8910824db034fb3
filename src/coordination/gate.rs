//! The memory gate: work starts only when the GDS server's heap has room for it beside all else.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::activity::{self, Activity, Graph, Owner, Role};
use super::admission::{self, Decision, Limits, Snapshot};
use super::hold::Hold;
use super::{catalog, cleanup, garbage};
use crate::cypher::templates::runner;
use crate::db::{Db, Row};
use crate::error::{Error, Kind, Result};
use crate::text::megabytes;

const POLL_MS: std::ops::Range<u64> = 150..350;
/// For a server that does not tell how many cores it has.
const ASSUMED_CORES: usize = 4;

pub struct Gate {
    db: Db,
    limits: Limits,
    cores: usize,
    /// Sizing a graph walks all of it, so each version of a graph is sized once.
    sizes: Mutex<HashMap<Graph, u64>>,
    /// The runs that have applied here.
    own_runs: Mutex<HashSet<String>>,
}

impl Gate {
    pub async fn new(db: Db, budget: Option<u64>) -> Result<Self> {
        let (heap, cores) = match db.read(&runner("heap")).await.and_then(|rows| read_resources(&rows)) {
            Ok((heap, cores)) => (Some(heap), cores),
            Err(error) if budget.is_some() && error.kind != Kind::Later => (None, None),
            Err(error) => {
                return Err(error
                    .within("cannot read the server's heap size")
                    .hint("set `memory_budget` in gdsrun.toml"));
            }
        };
        let cores = cores.unwrap_or(ASSUMED_CORES);
        Ok(Self {
            db,
            limits: Limits { heap, budget },
            cores,
            sizes: Mutex::default(),
            own_runs: Mutex::default(),
        })
    }

    /// How many cores the GDS server has.
    pub fn cores(&self) -> usize {
        self.cores
    }

    /// The room on an otherwise empty server.
    pub fn capacity(&self) -> u64 {
        self.limits.capacity()
    }

    /// The room that other people's graphs and all runs leave now.
    pub async fn free(&self) -> Result<u64> {
        let (transactions, graphs) = self.list().await?;
        Ok(self.sized(transactions, graphs).await?.free(self.limits))
    }

    /// Transactions come first: a projection that ends between the two lists is then seen at least once.
    async fn list(&self) -> Result<(Vec<Activity>, Vec<Graph>)> {
        Ok((activity::transactions(&self.db).await?, catalog::graphs(&self.db).await?))
    }

    async fn sized(&self, transactions: Vec<Activity>, mut listed: Vec<Graph>) -> Result<Snapshot> {
        listed.retain(|graph| !admission::is_covered(graph.owner(), &transactions));
        let (mut sizes, mut graphs) = (self.sizes.lock().await, Vec::new());
        for graph in listed {
            let bytes = match sizes.get(&graph) {
                Some(&bytes) => bytes,
                None => catalog::size(&self.db, &graph).await?,
            };
            graphs.push((graph, bytes));
        }
        *sizes = graphs.iter().cloned().collect();
        Ok(Snapshot { transactions, graphs, own_runs: self.own_runs.lock().await.clone() })
    }

    /// Looks at the server, after removing what runs have left that died while this one was queueing.
    async fn look(&self) -> Result<Snapshot> {
        let (mut transactions, mut graphs) = self.list().await?;
        if !garbage::dead_runs(&graphs, &transactions).is_empty() {
            cleanup::collect_garbage(&self.db, true, |_| false).await?.announce();
            (transactions, graphs) = self.list().await?;
        }
        self.sized(transactions, graphs).await
    }

    /// Refuses work that would not fit on an otherwise empty server.
    pub fn check_capacity(&self, bytes: u64) -> Result<()> {
        if bytes <= self.capacity() {
            return Ok(());
        }
        let (needed, capacity) = (megabytes(bytes), megabytes(self.capacity()));
        let (limit, raise) = match self.limits.heap.filter(|_| self.limits.budget != Some(self.capacity())) {
            Some(heap) => (
                format!("the server's heap of {} has room for {capacity}", megabytes(heap)),
                format!("the heap to {}", megabytes(Limits::heap_for(bytes))),
            ),
            None => (format!("`memory_budget` allows {capacity}"), "`memory_budget`".to_owned()),
        };
        Err(Error::usage(format!("the work needs {needed}, and {limit}"))
            .hint(format!("raise {raise}; or use smaller regions, or settings that need less; `gdsrun plan` shows what each needs")))
    }

    /// Reserves `bytes`, first come first served. It queues behind the runs of its own process, and for `wait` behind others.
    pub async fn admit(&self, applicant: Owner<'_>, bytes: u64, wait: Duration) -> Result<Hold> {
        self.check_capacity(bytes)?;
        self.own_runs.lock().await.insert(applicant.run.into());
        let tags = |granted: bool| {
            let mut tags = activity::tags(applicant.run, Role::Memory, Some(applicant.scope));
            tags.extend([("bytes".into(), bytes.into()), ("granted".into(), granted.into())]);
            tags
        };
        let request = Hold::open(&self.db, tags(false)).await?;
        let start = Instant::now();
        loop {
            match self.look().await?.decide(self.limits, applicant) {
                Decision::Admit => {
                    // Claim first and look again: of two that claim at once, at least one sees the other.
                    let claim = Hold::open(&self.db, tags(true)).await?;
                    if !self.look().await?.is_overdrawn(self.limits) {
                        request.release().await;
                        return Ok(claim);
                    }
                    claim.release().await;
                }
                Decision::Wait { free, is_behind_own_run: false } if start.elapsed() >= wait => {
                    request.release().await;
                    let (needed, free) = (megabytes(bytes), megabytes(free));
                    return Err(Error::busy(format!(
                        "the work needs {needed}, and other runs and graphs leave {free}"
                    ))
                    .hint(
                        "try again later, or queue with --wait 10m; `CALL gds.graph.list()` shows the graphs, \
                         and `gdsrun clean` the statements of dead runs that still hold heap",
                    ));
                }
                Decision::Wait { .. } => {}
                Decision::Lost => return Err(Error::later("the server ended this run's reservation")),
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(POLL_MS))).await;
        }
    }
}

/// The heap and the cores that heap.cypher returns.
fn read_resources(rows: &[Row]) -> Result<(u64, Option<usize>)> {
    let row = rows.first().ok_or_else(|| Error::failed("gds.debug.sysInfo returned no row"))?;
    Ok((row.get("bytes")?, row.get("cores")?))
}
