//! What `dedupe` is asked to merge, and how.

use std::path::PathBuf;

use crate::ingest::compare::Configured;
use crate::ingest::label::TenantFilter;

/// The flags of `gdsrun dedupe`, with what the settings say about the data.
pub struct Options {
    pub label: String,
    /// The properties in which nodes must all agree to be duplicates.
    pub keys: Vec<String>,
    pub tenant: Option<TenantFilter>,
    pub configured: Configured,
    /// Whether nodes of different tenants may be merged.
    pub across_tenants: bool,
    /// Whether nodes are merged even if their key looks like a placeholder.
    pub trust_keys: bool,
    /// The property that chooses the survivor: the node with its lowest value, or with `newest` its highest.
    pub by: Option<String>,
    pub newest: bool,
    /// Whether to change the database. Otherwise the command only reports.
    pub apply: bool,
    /// The most nodes in one transaction. A larger group gets a transaction of its own.
    pub batch_size: usize,
    /// The file that records discarded values. Without one they go to stderr.
    pub log: Option<PathBuf>,
}
