//! What the runner asks a job to do.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::context::Context;
use super::session::Session;
use super::spec::JobSpec;
use crate::coordination::Lease;
use crate::coordination::ledger::{Entries, Kept, LastRun};
use crate::error::Result;
use crate::history::{Past, Sheet};
use crate::project::Region;
use crate::publish::Written;
use crate::results::picture::Detail;
use crate::results::{ChangeSet, Delta, Output};
use crate::store::Partition;

/// A stored result, by region. Whatever lies in no region is under the empty name.
pub type Exported = BTreeMap<String, Output>;

pub use crate::results::Rows;

/// A job that can be run and exported.
#[async_trait]
pub trait Job: JobSpec {
    /// Reads the region and estimates the memory that the work needs, without projecting a graph.
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>>;

    /// Gives a result in the form that a run would give it. It covers at least the regions asked for.
    async fn export(&self, export: &Export<'_>) -> Result<Exported>;
}

/// Asks a job for its stored result, or for an earlier one.
pub struct Export<'a> {
    pub session: &'a Session,
    pub regions: &'a [Region],
    pub entries: &'a Entries,
    pub detail: Detail,
    /// The earlier result of each region that had one, if that is wanted.
    pub past: Option<&'a BTreeMap<String, Past>>,
}

/// A job's work on one region. A plan stops after `bytes`.
#[async_trait]
pub trait Work: Send + Sync {
    /// The most heap that the work takes on the GDS server, or `None` if that is unknown.
    fn bytes(&self) -> Option<u64>;

    /// Computes the results, and sets them beside what is stored. A trial takes nothing to be stored.
    async fn compute(&mut self, context: &Context) -> Result<ChangeSet>;

    /// Puts figures of the change set into the report, once it holds only what is the job's to change.
    fn note_pending(&self, _context: &Context, _set: &ChangeSet) {}

    /// Returns the computed result as a test gets it. The runner calls this only if `Context::tests_take_rows`.
    fn rows<'a>(&'a self, set: &'a ChangeSet) -> Rows<'a>;

    /// The models that the region keeps once the result is published. `None` leaves those that it has.
    fn kept_models(&self) -> Option<Kept> {
        None
    }

    /// Puts what the runner has written into the report.
    fn note_written(&mut self, context: &Context, written: &Written);

    /// Runs the steps that write by themselves, after the results have been published. They have no guard and no
    /// history.
    async fn run_writing_steps(&mut self, _context: &Context, _lease: &Lease) -> Result<()> {
        Ok(())
    }

    /// Returns as much of the result as `Context::detail` asks for.
    fn output(self: Box<Self>, context: &Context, set: ChangeSet) -> Output;
}

impl Export<'_> {
    /// Reads one region's results, and returns them with its partition.
    pub async fn deltas(&self, region: &Region) -> Result<(Vec<Delta>, Partition)> {
        let partition = self.session.partition(region).await?;
        let shapes = self.session.shapes();
        let Some(past) = self.past else { return Ok((partition.stored(&shapes).await?, partition)) };
        let past = past.get(&region.name);
        let deltas =
            shapes.iter().map(|shape| past.map_or(Sheet::EMPTY, |past| past.sheet(shape)).delta(shape));
        Ok((deltas.collect(), partition))
    }

    /// What a region's result was made from.
    pub fn last_run(&self, region: &str) -> Option<&LastRun> {
        match self.past {
            Some(past) => past.get(region).map(|past| &past.last_run),
            None => self.entries.last_run(region),
        }
    }
}
