//! Runs a job over a tenant's regions, and reports on it. This module knows no job by name.
//!
//! A job is a [`JobSpec`], which says what it is and can do, and a [`Job`], which does it. `execute` checks all
//! that can fail early, and hands each region to `region`, which takes the job's [`Work`] through lease, memory
//! gate, computation, tests, guards and `publishing`. A job sees the run only through its [`Context`], and
//! returns a change set. A restore is a run whose work is `restoring` a result of the `past`.

mod access;
pub mod census;
mod clock;
mod connections;
mod context;
mod diagnosis;
mod execute;
mod explain;
mod figures;
mod guard;
mod idle;
mod job;
mod keys;
pub mod mismatch;
mod models;
mod ownership;
pub mod packing;
pub mod past;
mod publishing;
mod reading;
mod region;
pub mod report;
mod request;
mod restoration;
mod restoring;
mod session;
mod shard;
mod shared;
mod spec;
pub mod step;
mod tenancy;
pub mod tenants;
pub mod testing;
pub mod unknown;

pub use connections::{Connections, connect_gds};
pub use context::Context;
pub use execute::execute;
pub use explain::explain;
pub use figures::{Memory, Place};
pub use job::{Export, Exported, Job, Rows, Work};
pub use request::{Mode, Request, Show};
pub use session::Session;
pub use shard::Shard;
pub use spec::{Abilities, Drawing, JobSpec, render_steps, test_declarations, tests_in};
pub use tenancy::OTHER_TENANTS_NODES;
