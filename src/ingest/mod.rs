//! The commands that work on a whole label, and not region by region as jobs do.
//!
//! `load` writes a file's rows into the database, `dedupe` merges nodes that share a key, and `audit` reports
//! faults in the data. Before any of them starts, `compare` checks its flags against what is stored. They
//! share `label`, which queries one label's nodes, `duplicates`, which finds shared keys, and `expected`,
//! which says what the settings expect of each label.

pub mod audit;
pub mod compare;
pub mod dedupe;
mod duplicates;
mod expected;
mod label;
pub mod load;

pub use label::TenantFilter;
