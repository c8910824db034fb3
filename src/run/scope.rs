//! The only source of graph names. It ends outside the job's task, so no job can forget or skip it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::activity::{self, Role};
use super::cleanup;
use super::execute::Run;
use super::hold::Hold;
use crate::error::{Error, Kind, Result};

/// A scheduler usually allows 30 s between SIGTERM and SIGKILL.
const END_WITHIN: Duration = Duration::from_secs(21);
const PATIENCE: Duration = Duration::from_secs(19);
const ATTEMPTS: u32 = 4;

pub struct Scope {
    pub number: usize,
    prefix: String,
    names: AtomicUsize,
    /// Kept until the graphs are gone.
    pub reservation: OnceLock<Hold>,
}

impl Scope {
    pub fn new(run: &str, number: usize) -> Self {
        Self {
            number,
            prefix: activity::graph_prefix(run, number),
            names: 0.into(),
            reservation: OnceLock::new(),
        }
    }

    pub fn graph(&self, purpose: &str) -> String {
        format!("{}{}-{purpose}", self.prefix, self.names.fetch_add(1, Ordering::Relaxed))
    }

    /// Call it when the job's connections are closed. `interrupted` says that a statement may still run.
    pub async fn end(&self, run: &Run, interrupted: bool) -> Result<()> {
        let attempts = async {
            for _ in 1..ATTEMPTS {
                match self.clear(run, interrupted).await {
                    Err(error) if error.kind == Kind::Later => {
                        tokio::time::sleep(Duration::from_millis(500)).await
                    }
                    outcome => return outcome,
                }
            }
            self.clear(run, interrupted).await
        };
        let outcome = tokio::time::timeout(END_WITHIN, attempts).await;
        if let Some(reservation) = self.reservation.get() {
            reservation.release().await;
        }
        outcome.unwrap_or_else(|_| Err(Error::later("the server did not finish in time"))).map_err(|error| {
            error.within("cannot clean up").hint("`gdsrun clean`, or the next run, removes what is left")
        })
    }

    async fn clear(&self, run: &Run, interrupted: bool) -> Result<()> {
        let mut ended = Ok(());
        for server in run.servers().filter(|_| interrupted) {
            let ours = |other: &activity::Activity| {
                other.run == run.id && other.scope == Some(self.number) && other.role == Role::Work
            };
            ended = ended.and(cleanup::end_transactions(server, PATIENCE, ours).await.map(drop));
        }
        if let Some(gds) = run.gds.as_ref().filter(|_| self.names.load(Ordering::Relaxed) > 0) {
            cleanup::drop_graphs(gds, |graph| graph.name.starts_with(&self.prefix)).await?;
        }
        ended
    }
}
