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

/// A stored result, by region. What lies in no region comes under the empty name.
pub type Exported = std::collections::BTreeMap<String, Output>;

pub use crate::results::Rows;

#[async_trait]
pub trait Job: JobSpec {
    /// Reads the region and prices the work, projecting nothing.
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>>;

    /// What the database holds of its result, in `regions` at least, as a run would give it.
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
    /// The most heap that it takes on the GDS server; `None` if it cannot tell.
    fn bytes(&self) -> Option<u64>;

    async fn compute(&mut self, context: &Context) -> Result<()>;

    /// The computed result as a test gets it. It is asked for only if `Context::tests_take_rows`.
    fn rows(&self) -> Rows<'_>;

    /// What `write` would take away, if `compute` can tell. The runner holds it against the removal guard.
    fn removal(&self) -> Option<Removal> {
        None
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()>;

    /// As much of the result as `Context::detail` asks for.
    fn output(self: Box<Self>, context: &Context) -> Output;
}
