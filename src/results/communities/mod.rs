//! A result that is communities: each member holds its community's id, and each community may have a node.
//!
//! The cluster job and a user's community job both come here with a group for each node. [`Stored`] is what the
//! database holds, [`Changes`] gives the groups their ids and is the difference, and `write` stores it.

mod changes;
mod store;
mod stored;
mod write;

pub use changes::Changes;
pub use store::{Holder, Holders, Store, constraint};
pub use stored::Stored;
pub use write::{Phase, write};
