//! What `dedupe` is asked to merge, and how.

use std::path::PathBuf;

use crate::ingest::compare::Configured;
use crate::ingest::label::Tenant;

pub struct Options {
    pub label: String,
    pub keys: Vec<String>,
    pub tenant: Option<Tenant>,
    pub configured: Configured,
    /// Whether nodes of different tenants may be merged.
    pub across_tenants: bool,
    /// The survivor has this property's lowest value, or with `newest` its highest.
    pub by: Option<String>,
    pub newest: bool,
    pub apply: bool,
    /// Nodes in a transaction. A larger group has one of its own.
    pub batch_size: usize,
    pub log: Option<PathBuf>,
}
