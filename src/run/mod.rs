//! Runs a job over a tenant's regions: leases, the memory gate, graph scopes and reports.

pub mod activity;
mod batches;
pub mod census;
pub mod cleanup;
mod context;
mod execute;
mod explain;
mod gate;
mod hold;
mod job;
mod lease;
pub mod ledger;
mod packing;
pub mod picture;
pub mod record;
mod region;
pub mod report;
mod scope;
pub mod selection;
mod session;
mod shard;
pub mod step;
mod stop;

pub use batches::in_halves;
pub use context::{Context, blocking, bug};
pub use execute::{Mode, Request, execute};
pub use explain::explain;
pub use job::{Job, Work};
pub use lease::Lease;
pub use session::{Session, connect_gds, stored_ids, stored_tenants};
pub use shard::Shard;
pub use stop::Stop;
