//! What the three kinds of result have in common while a job's rows arrive.

use async_trait::async_trait;

use super::guard::Removal;
use super::output::{Output, Rows};
use super::writer::Writer;
use crate::db::Row;
use crate::error::Result;

/// What a run needs of a result besides storing it.
#[derive(Clone, Copy, Default)]
pub struct ResultNeeds {
    /// The result's rows are needed for a file.
    pub table: bool,
    /// The result's rows are needed for a test.
    pub rows: bool,
    /// The run is a trial, so the result is compared with other trials and not with what is stored.
    pub comparable: bool,
    /// The results of the tenant's nodes that lie in no region are to be removed too.
    pub clears_unplaced: bool,
}

/// How a result differs from the stored one.
#[derive(Default)]
pub struct Difference {
    /// How many nodes or relationships the write will set.
    pub to_write: u64,
    pub removal: Removal,
    /// How many rows were left out, since their nodes came or went while the job computed.
    pub overtaken: u64,
    /// Warnings about anything else that the write would delete.
    pub warnings: Vec<String>,
}

/// One partition's result, between its computation and its write.
#[async_trait]
pub trait Pending: Send + Sync {
    /// The partition's nodes, as they were read before the first step.
    fn node_ids(&self) -> Vec<i64>;

    /// Takes one row of the job's last reading step.
    fn take(&mut self, row: &Row) -> Result<()>;

    /// Compares the rows with the stored result, and refuses any that must not be stored. Call it after the
    /// last row.
    async fn compare(&mut self) -> Result<Difference>;

    /// The result as a test gets it, after `compare`.
    fn rows(&self) -> Rows<'_>;

    /// Writes the difference, and returns the number of nodes or relationships that were set.
    async fn write(&self, writer: Writer<'_>) -> Result<u64>;

    fn output(self: Box<Self>) -> Output;
}
