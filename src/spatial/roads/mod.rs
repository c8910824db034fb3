//! A road network, for the jobs that follow it.
//!
//! `edges` reads the [`Roads`] in an area through an editable step. [`Segments`] finds the one that is nearest to a
//! position, and a [`Network`] gives the costs of driving on them. Both are pure.

mod edges;
mod elements;
mod network;
mod segments;

pub use self::edges::{EDGES, declaration, none_found, read};
pub use self::elements::{RoadNode, Roads};
pub use self::network::Network;
pub use self::segments::{Foot, Segments};
