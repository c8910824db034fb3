//! The memory gate: work starts only when the GDS server's heap has room for it beside all else.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::activity::{self, Activity, Graph, Owner, Role};
use super::admission::{self, Decision, Limits, Snapshot};
use super::hold::Hold;
use super::{catalog, cleanup, garbage, places};
use crate::cypher::templates::runner;
use crate::db::{Db, Row};
use crate::error::{Error, Kind, Result};
use crate::text::megabytes;

const POLL_MS: std::ops::Range<u64> = 150..350;
/// The number of cores that is assumed if the server does not report it.
const ASSUMED_CORES: usize = 4;

/// Admits regions to one GDS server as far as its heap allows. The queue and the reservations are tagged
/// transactions on that server, so separate processes share them.
pub struct Gate {
    db: Db,
    limits: Limits,
    cores: usize,
    /// Sizing a graph walks all of it, so each version of a graph is sized once.
    sizes: Mutex<HashMap<Graph, u64>>,
    /// The ids of the runs that have asked this gate for heap.
    own_runs: Mutex<HashSet<String>>,
    /// When the gate last looked at the server, and how many bytes were spare then.
    last_look: Mutex<Option<(Instant, u64)>>,
}

impl Gate {
    /// Reads the server's heap size and cores. If the server refuses to tell them, `budget` alone is the
    /// limit.
    pub async fn new(db: Db, budget: Option<u64>) -> Result<Self> {
        let resources = match db.read(&runner("heap")).await.and_then(|rows| read_resources(&rows)) {
            Ok(resources) => resources,
            Err(error) if budget.is_some() && error.kind != Kind::Later => ServerResources::default(),
            Err(error) => {
                return Err(error
                    .within("cannot read the server's heap size")
                    .hint("set `memory_budget` in gdsrun.toml"));
            }
        };
        let cores = resources.cores.unwrap_or(ASSUMED_CORES);
        Ok(Self {
            db,
            limits: Limits { heap: resources.heap, budget },
            cores,
            sizes: Mutex::default(),
            own_runs: Mutex::default(),
            last_look: Mutex::default(),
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

    /// Lists the transactions and then the graphs. In that order, a projection that ends between the two
    /// lists is seen at least once.
    async fn list(&self) -> Result<(Vec<Activity>, Vec<Graph>)> {
        Ok((activity::transactions(&self.db).await?, catalog::graphs(&self.db).await?))
    }

    /// Makes a snapshot, asking the server for the size of each graph that no reservation covers.
    async fn sized(&self, transactions: Vec<Activity>, mut listed: Vec<Graph>) -> Result<Snapshot> {
        listed.retain(|graph| !admission::is_covered(graph.owner(), &transactions));
        let mut sizes = self.sizes.lock().await;
        let mut graphs = Vec::new();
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

    /// Takes a snapshot of the server. If a run has died while this one was queueing, what it left is removed
    /// first.
    async fn look(&self) -> Result<Snapshot> {
        let (mut transactions, mut graphs) = self.list().await?;
        if !garbage::dead_runs(&graphs, &transactions).is_empty() {
            cleanup::collect_garbage(&self.db, true, |_| false).await?.announce();
            (transactions, graphs) = self.list().await?;
        }
        let snapshot = self.sized(transactions, graphs).await?;
        *self.last_look.lock().await = Some((Instant::now(), snapshot.spare(self.limits).unwrap_or(0)));
        Ok(snapshot)
    }

    /// Whether the server had room for `bytes` several times over a moment ago.
    async fn has_had_ample_room(&self, bytes: u64) -> bool {
        const A_MOMENT: Duration = Duration::from_secs(2);
        const TIMES_OVER: u64 = 8;
        let last_look = *self.last_look.lock().await;
        last_look.is_some_and(|(time, spare)| time.elapsed() < A_MOMENT && spare / TIMES_OVER >= bytes)
    }

    /// Refuses work that would not fit on an otherwise empty server.
    pub fn check_capacity(&self, bytes: u64) -> Result<()> {
        if bytes <= self.capacity() {
            return Ok(());
        }
        let (needed, capacity) = (megabytes(bytes), megabytes(self.capacity()));
        let is_budget_the_limit = self.limits.budget == Some(self.capacity());
        let (limit, raise) = match self.limits.heap {
            Some(heap) if !is_budget_the_limit => (
                format!("the server's heap of {} has room for {capacity}", megabytes(heap)),
                format!("the heap to {}", megabytes(Limits::heap_for(bytes))),
            ),
            _ => (format!("`memory_budget` allows {capacity}"), "`memory_budget`".to_owned()),
        };
        Err(Error::usage(format!("the work needs {needed}, and {limit}"))
            .hint(format!("raise {raise}; or use smaller regions, or settings that need less; `gdsrun plan` shows what each needs")))
    }

    /// Reserves a place in the catalog for a model of each of these kinds, waiting as `admit` does.
    pub async fn admit_models(&self, applicant: Owner<'_>, kinds: &[String], wait: Duration) -> Result<Hold> {
        self.own_runs.lock().await.insert(applicant.run.into());
        places::claim(&self.db, applicant, kinds, &self.own_runs, wait).await
    }

    /// Reserves `bytes` of heap, first come first served. The reservation lasts as long as the returned hold.
    ///
    /// The applicant waits without a limit behind runs of its own process, and for at most `wait` behind
    /// others.
    pub async fn admit(&self, applicant: Owner<'_>, bytes: u64, wait: Duration) -> Result<Hold> {
        self.check_capacity(bytes)?;
        self.own_runs.lock().await.insert(applicant.run.into());
        let tags = |granted: bool| {
            let mut tags = activity::tags(applicant.run, Role::Memory, Some(applicant.scope));
            tags.extend([("bytes".into(), bytes.into()), ("granted".into(), granted.into())]);
            tags
        };
        // Many small regions need not each queue. The claim stands only if it leaves room for all who do.
        if self.has_had_ample_room(bytes).await {
            let claim = Hold::open(&self.db, tags(true)).await?;
            if self.look().await?.spare(self.limits).is_some() {
                return Ok(claim);
            }
            claim.release().await;
        }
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

/// The GDS server's heap in bytes and its number of cores, as far as it reports them.
#[derive(Default)]
struct ServerResources {
    heap: Option<u64>,
    cores: Option<usize>,
}

/// Reads the row that heap.cypher returns.
fn read_resources(rows: &[Row]) -> Result<ServerResources> {
    let row = rows.first().ok_or_else(|| Error::failed("gds.debug.sysInfo returned no row"))?;
    Ok(ServerResources { heap: Some(row.get::<u64>("bytes")?), cores: row.get("cores")? })
}
