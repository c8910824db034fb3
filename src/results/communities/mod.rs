//! A result that is communities: each member holds its community's id, and each community may have a node.
//!
//! Clusters, zones and users' communities all come here with a group for each node. [`StoredCommunities`] is what the
//! database holds, and [`Update`] gives the groups their ids and turns them into deltas. `lasting` holds changes
//! back until they have persisted, and keeps them [`Pending`] meanwhile. `news` tells people what has
//! changed, and a [`Summary`] is what one run leaves for the next.

pub mod lasting;
mod news;
mod pending;
mod stored;
mod summary;
mod update;

pub use news::{Now, news};
pub use pending::Pending;
pub use stored::{Holder, Holders, Leaver, StoredCommunities, StoredNode, position};
pub use summary::{Lapsed, Summary};
pub use update::{Naming, Update};
