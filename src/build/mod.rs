//! A project as a graph of sources and jobs, for one tenant or all.
//!
//! The [`Graph`] says what needs what. Each of its nodes becomes tasks, one for each tenant unless it runs once.
//! The `queue` decides which task may start, and [`Build`] hands each to `load` or `run`, which know nothing of it.

mod execute;
mod graph;
mod queue;
mod report;
mod source;

pub use execute::Build;
pub use graph::{Graph, Kind};
pub use report::{Outcome, Report, TaskReport};
