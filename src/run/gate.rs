//! The memory gate: work starts only when the GDS server's heap has room for it beside all else.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio::sync::Mutex;

use super::activity::{self, Activity, Role};
use super::hold::Hold;
use crate::db::Db;
use crate::error::{Error, Result};
use crate::project::templates::runner;
use crate::text::megabytes;

/// What Neo4j needs for itself, besides a tenth of the heap for the collector to work in.
const NEO4J_BYTES: u64 = 128 << 20;
const POLL_MS: std::ops::Range<u64> = 150..350;

pub struct Gate {
    db: Db,
    heap: u64,
    budget: Option<u64>,
    /// Sizing a graph walks all of it, so each is sized once.
    sizes: Mutex<HashMap<Foreign, u64>>,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Foreign {
    name: String,
    version: String,
}

impl Gate {
    pub async fn new(db: Db, budget: Option<u64>) -> Result<Self> {
        let heap = match (db.read_one(&runner("heap"), "bytes").await, budget) {
            (Ok(heap), _) => heap,
            (Err(error), Some(_)) if error.kind != crate::error::Kind::Later => u64::MAX,
            (Err(error), _) => {
                return Err(error
                    .within("cannot read the server's heap size")
                    .hint("set `memory_budget` in gdsrun.toml"));
            }
        };
        Ok(Self { db, heap, budget, sizes: Mutex::default() })
    }

    /// The room on an otherwise empty server.
    pub fn capacity(&self) -> u64 {
        self.room(0)
    }

    fn room(&self, foreign: u64) -> u64 {
        let room = self.heap.saturating_sub(NEO4J_BYTES + self.heap / 10 + foreign);
        room.min(self.budget.unwrap_or(u64::MAX))
    }

    /// The room that other people's graphs and the runs' reservations leave now.
    pub async fn free(&self) -> Result<u64> {
        let reserved =
            reservations(&self.db).await?.iter().filter(|other| other.granted).map(|other| other.bytes).sum();
        Ok(self.room(self.foreign().await?).saturating_sub(reserved))
    }

    /// The bytes of graphs that no reservation covers.
    async fn foreign(&self) -> Result<u64> {
        let mut sizes = self.sizes.lock().await;
        let mut total = 0;
        for graph in self.db.read_as::<Foreign>(&runner("graph_versions")).await? {
            if (activity::Graph { name: graph.name.clone(), database: String::new() }).run().is_some() {
                continue;
            }
            if let Some(bytes) = sizes.get(&graph) {
                total += bytes;
                continue;
            }
            let bytes: u64 =
                self.db.read_one(&runner("graph_size").with("graph", &graph.name), "bytes").await?;
            sizes.insert(graph, bytes);
            total += bytes;
        }
        Ok(total)
    }

    pub fn check_capacity(&self, bytes: u64) -> Result<()> {
        if bytes <= self.capacity() {
            return Ok(());
        }
        let (needed, capacity) = (megabytes(bytes), megabytes(self.capacity()));
        let (limit, raise) = match self.budget == Some(self.capacity()) {
            true => (format!("`memory_budget` allows {capacity}"), "`memory_budget`".to_owned()),
            false => {
                let enough = megabytes((bytes + NEO4J_BYTES) / 9 * 10 + 1);
                (
                    format!("the server's heap of {} has room for {capacity}", megabytes(self.heap)),
                    format!("the heap to {enough}"),
                )
            }
        };
        Err(Error::usage(format!("the work needs {needed}, and {limit}"))
            .hint(format!("raise {raise}; or use smaller regions, or a lower `max_sites` or `top_k`")))
    }

    /// Reserves `bytes`, first come first served. It queues behind its own run, and for `wait` behind others.
    pub async fn admit(&self, run: &str, scope: usize, bytes: u64, wait: Duration) -> Result<Hold> {
        self.check_capacity(bytes)?;
        let tags = |granted: bool| {
            let mut tags = activity::tags(run, Role::Memory, Some(scope));
            tags.extend([("bytes".into(), bytes.into()), ("granted".into(), granted.into())]);
            tags
        };
        let is_mine = |other: &Activity| other.run == run && other.scope == Some(scope);
        let hold = Hold::open(&self.db, tags(false)).await?;
        let start = Instant::now();
        loop {
            let room = self.room(self.foreign().await?);
            let queue = reservations(&self.db).await?;
            let place = queue
                .iter()
                .position(is_mine)
                .ok_or_else(|| Error::later("the server ended this run's reservation"))?;
            let ahead = || queue.iter().enumerate().filter(|(at, other)| *at < place || other.granted);
            let free = room.saturating_sub(ahead().map(|(_, other)| other.bytes).sum());
            if bytes <= free {
                // Claim first and look again: of two that claim at once, at least one sees the other.
                let claim = Hold::open(&self.db, tags(true)).await?;
                let granted = reservations(&self.db).await?.into_iter().filter(|other| other.granted);
                if granted.map(|other| other.bytes).sum::<u64>() <= room {
                    hold.release().await;
                    return Ok(claim);
                }
                claim.release().await;
            } else if start.elapsed() >= wait && !ahead().any(|(_, other)| other.run == run) {
                hold.release().await;
                let (needed, free) = (megabytes(bytes), megabytes(free));
                return Err(Error::busy(format!(
                    "the work needs {needed}, and other runs and graphs leave {free}"
                ))
                .hint(
                    "try again later, or queue with --wait 10m; `CALL gds.graph.list()` shows the graphs",
                ));
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(POLL_MS))).await;
        }
    }
}

async fn reservations(db: &Db) -> Result<Vec<Activity>> {
    let mut all = activity::transactions(db).await?;
    all.retain(|other| other.role == Role::Memory && !other.terminated);
    Ok(all)
}
