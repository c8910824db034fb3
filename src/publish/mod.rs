//! Turns a change set into what the graph holds. This is the only code that writes a job's result.
//!
//! `ownership` finds what a change set would take from others, and each `guard` compares it with the results before it.
//! A [`Plan`] divides it into phases and `batches`. The
//! [`Publisher`] records it in the history as a `draft`, and has the `writer` send the batches: all in one transaction
//! if they fit, and otherwise side by side while the region says `writing`. `restore` makes the change set that leads
//! back to an earlier result, which also finishes a write that broke off. `belongings` keeps what users have added to
//! the nodes of groups.

mod batches;
pub mod belongings;
mod draft;
pub mod guard;
pub mod ownership;
mod plan;
mod publisher;
pub mod restore;
mod writer;
mod written;

pub use plan::{Pace, Plan};
pub use publisher::{Publication, Publisher, Purpose};
pub use writer::{JobStep, Writer};
pub use written::Written;
