//! Reads the results that the graph holds. Nothing here writes.
//!
//! A result belongs to a [`Partition`], whose `reading` gives what its nodes hold of any shape. A [`CommunityStore`]
//! also finds the nodes that hold a region's ids although they have left it, for which the regions of a run share
//! their [`Holdings`].

mod communities;
mod holdings;
mod partition;
mod reading;

pub use communities::CommunityStore;
pub use holdings::{Holdings, SharedHoldings};
pub use partition::{Partition, Whereabouts};
pub use reading::{Among, NODES_A_QUERY, Stored, select_nodes};
