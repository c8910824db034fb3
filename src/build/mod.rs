//! Runs a project's sources and jobs in dependency order, for one tenant or all.
//!
//! The [`BuildGraph`] says what needs what. Each of its nodes becomes one task for each tenant, or a single
//! task if it runs once. The `queue` decides which task may start. [`Build`] hands a job's task to `run`, and
//! a source's to `source`, which calls `load` unless the file is unchanged. Neither `run` nor `load` knows of
//! builds. The [`BuildReport`] collects the outcomes.

mod execute;
mod graph;
mod inspection;
mod queue;
mod report;
mod source;

pub use execute::Build;
pub use graph::{BuildGraph, NodeKind};
pub use report::{BuildReport, TaskOutcome, TaskReport};
