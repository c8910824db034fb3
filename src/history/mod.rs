//! The results that each region has had, kept in the database beside them.
//!
//! A [`Sheet`] is one result by key. A region's [`Log`] has an [`Entry`] for each run that changed it. The newest entry
//! holds whole sheets, and each older one only the rows that lead back to it. So the room grows with what changes, and
//! the oldest entry can expire at any time. A [`Head`] adds an entry, and `moment` finds the one that a run id or a
//! date stands for. `story` and `net` tell people what happened, and `erasure` expires entries and forgets keys.
//! [`Belongings`] are what users had added to the node of a deleted group. [`Recall`] finds a value in any region, and
//! `earlier` the last one of a node that has lost it.

mod belongings;
mod earlier;
mod entry;
pub mod erasure;
mod head;
mod log;
mod moment;
pub mod net;
mod pages;
mod recall;
mod sheet;
pub mod story;

pub use belongings::{Belongings, Link};
pub use earlier::last_values;
pub use entry::{About, Entry, Origin};
pub use head::{Addition, Head};
pub use log::{Log, Past};
pub use moment::{When, locate};
pub use recall::Recall;
pub use sheet::{Sheet, Sheets};
