//! A region's scope, which is the only source of names for graphs, pipelines and models, and drops them when the region
//! ends. It is ended outside the job's task, so no job can forget or skip the cleanup.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;

use super::activity::{self, Activity, Graph, Owner, Role};
use super::gate::Gate;
use super::hold::Hold;
use super::presence::Presence;
use super::{catalog, cleanup, models};
use crate::cypher::Value;
use crate::db::{Db, retrying_when};
use crate::error::{Error, Kind, Result};

/// A scheduler usually allows 30 s between SIGTERM and SIGKILL.
const END_WITHIN: Duration = Duration::from_secs(21);
const SWEEP_WITHIN: Duration = Duration::from_secs(3);
const WAIT_FOR_STATEMENTS: Duration = Duration::from_secs(19);

/// All that one region of a run holds on the GDS server: graphs, statements and reserved heap.
pub struct Scope {
    presence: Arc<Presence>,
    number: usize,
    /// How many graph names have been given out.
    names: AtomicUsize,
    /// The reserved heap, which is kept until the graphs are gone.
    reservation: Mutex<Option<Hold>>,
    /// The holds on places in the catalog and on others' models. There is one if the region has any pipeline or model.
    on_models: Mutex<Vec<Hold>>,
}

impl Scope {
    pub fn new(presence: Arc<Presence>, number: usize) -> Self {
        Self { presence, number, names: 0.into(), reservation: Mutex::default(), on_models: Mutex::default() }
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner { run: &self.presence.run_id, scope: self.number }
    }

    /// Reserves `bytes` at the gate. From then on the transactions of `gds` are tagged with that amount,
    /// since a statement can outlive the run and its reservation.
    pub async fn reserve(&self, gate: &Gate, gds: &Db, bytes: u64, wait: Duration) -> Result<()> {
        *self.reservation.lock().await = Some(gate.admit(self.owner(), bytes, wait).await?);
        gds.add_tag("bytes", bytes);
        Ok(())
    }

    /// Reserves a place for a model of each of these kinds. Call this before the region makes a pipeline or a model.
    pub async fn reserve_places(&self, gate: &Gate, kinds: &[String], wait: Duration) -> Result<()> {
        let claim = gate.admit_models(self.owner(), kinds, wait).await?;
        self.on_models.lock().await.push(claim);
        Ok(())
    }

    /// Keeps others from dropping a model for as long as the scope lasts.
    pub async fn use_model(&self, gds: &Db, name: &str) -> Result<()> {
        let mut tags = activity::tags(&self.presence.run_id, Role::Models, Some(self.number));
        tags.insert("uses".into(), Value::from_iter([name]));
        let hold = Hold::open(self.presence.gds.as_ref().unwrap_or(gds), tags).await?;
        self.on_models.lock().await.push(hold);
        Ok(())
    }

    /// A new, unique name for a graph, pipeline or model that this scope will drop.
    pub fn name(&self, purpose: &str) -> String {
        format!("{}{}-{purpose}", self.owner().prefix(), self.names.fetch_add(1, Ordering::Relaxed))
    }

    /// Frees one graph's memory before the scope ends.
    pub async fn drop_graph(&self, gds: &Db, name: &str) -> Result<()> {
        catalog::drop_graph(gds, name, "").await
    }

    /// Does what `free` does, and then drops the region's pipelines, and all models that are no longer kept.
    pub async fn end(&self, interrupted: bool) -> Result<()> {
        let mut outcome = self.free(interrupted).await;
        let holds = std::mem::take(&mut *self.on_models.lock().await);
        if let Some(gds) = self.presence.gds.as_ref().filter(|_| !holds.is_empty()) {
            let swept = tokio::time::timeout(SWEEP_WITHIN, models::sweep(gds, Some(self.owner()))).await;
            if let Ok(Err(error)) = swept {
                outcome = outcome.and(Err(error.within("cannot drop the run's models")));
            }
        }
        for hold in holds {
            hold.release().await;
        }
        outcome
    }

    /// Ends the region's statements, drops its graphs and releases its heap. Call this once the job's
    /// connections are closed, or its computation is over. `interrupted` says that a statement may still be running.
    pub async fn free(&self, interrupted: bool) -> Result<()> {
        let is_transient = |error: &Error| error.kind == Kind::Later;
        let attempts = retrying_when(is_transient, Duration::from_millis(300), || self.clear(interrupted));
        let outcome = tokio::time::timeout(END_WITHIN, attempts).await;
        if let Some(reservation) = self.reservation.lock().await.take() {
            reservation.release().await;
        }
        let outcome = outcome.unwrap_or_else(|_| Err(Error::later("the server did not finish in time")));
        let outcome = match outcome {
            Ok(None) => Ok(()),
            Ok(Some(lingering)) => Err(cleanup::still_running(&lingering)),
            Err(error) => Err(error),
        };
        outcome.map_err(|error| {
            error.within("cannot clean up").hint("`gdsrun clean`, or the next run, removes what is left")
        })
    }

    /// Makes one attempt at the cleanup. Returns a statement that would not end, if there is one.
    async fn clear(&self, interrupted: bool) -> Result<Option<Activity>> {
        let is_ours = |other: &Activity| other.owner() == Some(self.owner()) && other.role == Role::Work;
        let mut outcomes = Vec::new();
        if interrupted {
            for (server, _) in self.presence.servers() {
                outcomes
                    .push(cleanup::end_transactions(server, WAIT_FOR_STATEMENTS, is_ours, |_| true).await);
            }
        }
        // The graphs go even if the data's server cannot be reached.
        if let Some(gds) = &self.presence.gds
            && self.names.load(Ordering::Relaxed) > 0
        {
            cleanup::drop_graphs(gds, |graph: &Graph| graph.owner() == Some(self.owner())).await?;
        }
        let ended = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
        Ok(ended.into_iter().flat_map(|ended| ended.running).next())
    }
}
