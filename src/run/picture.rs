//! A run's results, for maps and files. Positions are `[longitude, latitude]`.

use crate::geo::Position;
use crate::project::Value;

#[derive(Default)]
pub struct Picture {
    pub clusters: Vec<Cluster>,
    pub layers: Vec<Layer>,
    /// Short segments, such as from an event to its road.
    pub links: Vec<[Position; 2]>,
    pub members: Vec<Member>,
}

pub struct Member {
    pub key: Value,
    pub position: Position,
    /// An index into `clusters`.
    pub cluster: Option<u32>,
}

