//! How a job's result is stored, whatever computed it.
//!
//! A result belongs to a [`Partition`]. It is compared with what is stored there, the `guard` judges what it would
//! remove, and a [`Writer`] writes only the difference, in batches, under the lease. There are three kinds:
//! `properties`, `relationships`, and `communities`, which get stable `ids`. A job that only computes hands its
//! rows to a [`Pending`] result of its kind. An [`Output`] is a result on its way to a file.

pub mod change;
pub mod communities;
mod community_rows;
mod comparable;
pub mod guard;
mod holdings;
mod ids;
mod kinds;
mod nodes;
mod output;
mod partition;
mod pending;
pub mod picture;
mod properties;
mod relationships;
mod values;
mod writer;

pub use comparable::{Comparable, Comparison};
pub use holdings::{Holdings, SharedHoldings};
pub use kinds::{export, read_node_ids, read_pending, select_nodes};
pub use output::{Output, Rows, Table, row};
pub use partition::Partition;
pub use pending::{Pending, ResultNeeds};
pub use values::fingerprint;
pub use writer::Writer;
