//! A result that is communities: each member holds its community's id, and each community may have a node.
//!
//! The cluster job and a user's community job both come here with a group for each node. A [`Store`] says
//! where the communities are kept, and [`StoredCommunities`] is what the database holds there. [`Update`]
//! gives the groups their ids and lists what differs, and `write` stores that difference. `news` tells people
//! what has changed, and a [`Summary`] is what one run leaves for the next.

mod news;
mod store;
mod stored;
mod summary;
mod update;
mod write;

pub use news::{Now, news};
pub use store::{Holder, Holders, Store, constraint};
pub use stored::{StoredCommunities, StoredNode};
pub use summary::{Summary, UnfinishedWrite};
pub use update::{Naming, Update};
pub use write::{Phase, Summaries, Written, finish, write};
