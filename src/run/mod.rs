//! Runs a job over a tenant's regions, and reports on it.
//!
//! `execute` checks all that can fail early, and hands each region to `region`, which takes the job's [`Work`]
//! through lease, memory gate, computation, removal guard and write. A job sees the run only through its [`Context`].

pub mod census;
mod context;
mod diagnosis;
mod execute;
mod explain;
mod idle;
mod job;
pub mod mismatch;
mod ownership;
mod packing;
mod region;
pub mod report;
pub mod selection;
mod session;
mod shard;
pub mod step;
pub mod unknown;

pub use context::Context;
pub use execute::{Mode, Request, execute};
pub use explain::explain;
pub use job::{Job, Work};
pub use session::{Session, connect_gds};
pub use shard::Shard;
