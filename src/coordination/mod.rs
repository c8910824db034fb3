//! How runs that share a server keep out of each other's way, whichever machines they run on.
//!
//! A run first shows its [`Presence`]. For each region it then takes a [`Lease`] if it writes, has the
//! [`Gate`] reserve heap, and gets its graphs' names from a [`Scope`], which drops them in the end. Presence,
//! lease and reservation are each a `hold`: an idle transaction, which the server ends when its process dies.
//!
//! Runs see each other only through those transactions' tags and the graphs' names (`activity`). From these,
//! `admission` decides who may start and `garbage` what may be removed; both are pure. The `ledger` and the
//! run `record` are what stays in the database from one run to the next. `models` are owned as graphs are, and
//! queue for the few `places` in their catalog.

pub mod activity;
mod admission;
mod catalog;
pub mod cleanup;
mod garbage;
mod gate;
mod hold;
mod lease;
pub mod ledger;
pub mod migration;
pub mod models;
mod places;
mod presence;
pub mod record;
mod scope;
mod turns;

pub use catalog::graphs;
pub use garbage::dead_runs;
pub use gate::Gate;
pub use hold::Hold;
pub use lease::{Batch, Lease};
pub use ledger::Ledger;
pub use presence::Presence;
pub use scope::Scope;
pub use turns::Turns;
