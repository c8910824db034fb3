//! What the database holds of a region's communities, and the nodes that may be their members.

use std::collections::BTreeSet;

use crate::cypher::{Parameters, Value};
use crate::geo::Position;

/// A region's stored communities. The default is an empty database, which is what a trial is compared with.
#[derive(Default)]
pub struct StoredCommunities {
    /// The lowest number that no community of the region has had.
    pub next_id: i64,
    pub nodes: Vec<StoredNode>,
    pub leavers: Vec<Leaver>,
}

/// A community's own node. A user's step may have written it without a size or a centroid.
#[derive(Clone)]
pub struct StoredNode {
    pub id: String,
    pub properties: Parameters,
}

/// A node that holds one of the region's ids, but is not among those that the job has considered.
pub struct Leaver {
    pub node: i64,
    pub key: Value,
    pub id: String,
    /// Which of the members' labels the node has.
    pub label: usize,
    /// Whether the node lies in another region now. This is false if it lies in none.
    pub has_moved_away: bool,
}

/// The nodes that a job has considered, in the order of their ids.
pub trait Holders: Sync {
    /// The distinct community ids that the nodes hold.
    fn ids(&self) -> &[String];

    fn count(&self) -> usize;

    fn at(&self, place: usize) -> Holder<'_>;

    /// The community id that the node at `place` holds.
    fn held(&self, place: usize) -> Option<&str> {
        self.at(place).held.map(|index| self.ids()[index as usize].as_str())
    }

    /// The place of the node that has this node id.
    fn find(&self, node: i64) -> Option<usize>;
}

/// A node that a job has considered, and which may hold a community id.
pub struct Holder<'a> {
    pub node: i64,
    /// The node's packed key.
    pub key: &'a [u8],
    /// The id that the node holds now, as an index into `Holders::ids`.
    pub held: Option<u32>,
    /// Which of the members' labels the node has.
    pub label: usize,
}

impl StoredNode {
    /// The ids of those `nodes` that are names given by the user, and not `REGION-N`.
    pub fn names(nodes: &[Self], prefix: &str) -> BTreeSet<String> {
        nodes.iter().filter(|node| !node.id.starts_with(prefix)).map(|node| node.id.clone()).collect()
    }

    pub fn size(&self) -> Option<u64> {
        Some(self.properties.get("size")?.as_number()? as u64)
    }

    pub fn centroid(&self) -> Option<Position> {
        position(self.properties.get("centroid")?)
    }
}

/// The position of a value that is a point.
pub fn position(value: &Value) -> Option<Position> {
    match *value {
        Value::Point { latitude, longitude } => Some([longitude, latitude]),
        _ => None,
    }
}
