//! What the three kinds of result have in common while a job's rows arrive.

use async_trait::async_trait;

use super::guard::Removal;
use super::output::{Output, Rows};
use super::writer::Writer;
use crate::db::Row;
use crate::error::Result;

/// What a run needs of a result besides storing it.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    /// Its rows, for a file.
    pub table: bool,
    /// Its rows, for a test.
    pub rows: bool,
    /// It is a trial, which is compared with other trials and not with what is stored.
    pub comparable: bool,
    /// The results of the tenant's nodes that lie in no region are to be removed too.
    pub clears_unplaced: bool,
}

/// How a result differs from the stored one.
#[derive(Default)]
pub struct Difference {
    /// The nodes or relationships to be set.
    pub to_write: u64,
    pub removal: Removal,
    /// The rows that were left out, since their nodes have come or gone while the job computed.
    pub overtaken: u64,
    /// What else the write would take with it.
    pub warnings: Vec<String>,
}

/// One partition's result, between its computation and its write.
#[async_trait]
pub trait Pending: Send + Sync {
    /// The partition's nodes, as they were read before the first step.
    fn node_ids(&self) -> Vec<i64>;

    /// Takes one row of the job's last reading step.
    fn take(&mut self, row: &Row) -> Result<()>;

    /// Call it after the last row. It refuses rows that must not be stored.
    async fn compare(&mut self) -> Result<Difference>;

    /// The result as a test gets it, after `compare`.
    fn rows(&self) -> Rows<'_>;

    /// Gives the number of nodes or relationships that it has set.
    async fn write(&self, writer: Writer<'_>) -> Result<u64>;

    fn output(self: Box<Self>) -> Output;
}
