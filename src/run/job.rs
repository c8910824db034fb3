//! What the runner asks a job to do.

use async_trait::async_trait;

use super::context::Context;
use super::session::Session;
use super::spec::JobSpec;
use crate::coordination::Lease;
use crate::coordination::ledger::Entries;
use crate::error::Result;
use crate::project::Region;
use crate::results::Output;
use crate::results::guard::Removal;
use crate::results::picture::Detail;

/// A stored result, by region. Whatever lies in no region is under the empty name.
pub type Exported = std::collections::BTreeMap<String, Output>;

pub use crate::results::Rows;

/// A job that can be run and exported.
#[async_trait]
pub trait Job: JobSpec {
    /// Reads the region and estimates the memory that the work needs, without projecting a graph.
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>>;

    /// Reads the stored result in the form that a run would give it. It covers at least `regions`.
    async fn export(
        &self,
        session: &Session,
        regions: &[Region],
        entries: &Entries,
        detail: Detail,
    ) -> Result<Exported>;
}

/// A job's work on one region. A plan stops after `bytes`, and a dry run omits `write`.
#[async_trait]
pub trait Work: Send + Sync {
    /// The most heap that the work takes on the GDS server, or `None` if that is unknown.
    fn bytes(&self) -> Option<u64>;

    async fn compute(&mut self, context: &Context) -> Result<()>;

    /// Returns the computed result as a test gets it. The runner calls this only if
    /// `Context::tests_take_rows`.
    fn rows(&self) -> Rows<'_>;

    /// Counts what `write` would remove, if `compute` can tell. The runner checks this with the removal
    /// guard.
    fn removal(&self) -> Option<Removal> {
        None
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()>;

    /// Returns as much of the result as `Context::detail` asks for.
    fn output(self: Box<Self>, context: &Context) -> Output;
}
