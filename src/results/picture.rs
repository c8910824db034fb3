//! A run's results, for maps and files. Positions are `[longitude, latitude]`.

use serde::Serialize;

use super::change::Change;
use crate::cypher::Value;
use crate::geo::Position;

/// How much of its result a region keeps after it has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Nothing,
    Outlines,
    Places,
    Rows,
}

#[derive(Default)]
pub struct Picture {
    pub clusters: Vec<Cluster>,
    /// What has happened to the clusters since the run before, most important first.
    pub changes: Vec<Change>,
    pub layers: Vec<Layer>,
    /// Short segments, such as from an event to its road.
    pub links: Vec<[Position; 2]>,
    /// `None` unless the job's rows are its clusters' members.
    pub members: Option<Vec<Member>>,
    /// What the members' rows call the id of their cluster.
    pub id_column: Option<&'static str>,
    /// One for each member, if the user has asked for them.
    pub explanations: Option<Vec<Explanation>>,
}

#[derive(Clone, Default)]
pub struct Cluster {
    pub id: String,
    pub region: String,
    pub size: u64,
    pub centroid: Position,
    /// An open ring, which may have only one or two points.
    pub outline: Vec<Position>,
    /// Distinct positions.
    pub points: Vec<Position>,
    /// Set if it is one of the zones that tile its region. Its `outline` is then the outer ring of its largest piece.
    pub zone: Option<Zone>,
}

#[derive(Clone, Default)]
pub struct Zone {
    /// Each is a closed outer ring, counter-clockwise, and then its holes. None crosses ±180°.
    /// A depot that has no deliveries has none.
    pub polygons: Vec<Vec<Vec<Position>>>,
    /// The sum of its deliveries' weights, and the most that it may be.
    pub load: f64,
    pub capacity: f64,
    /// Into how many separate areas its deliveries fall.
    pub pieces: u64,
    pub depot: Option<Position>,
}

/// Points outside clusters, which a map's legend shows and hides. Later layers lie on top.
#[derive(Clone, Default)]
pub struct Layer {
    pub name: String,
    pub tone: Tone,
    /// The legend's figure, which may exceed the number of distinct `points`.
    pub count: u64,
    pub points: Vec<Position>,
}

impl Layer {
    pub fn unassigned(count: u64, points: Vec<Position>) -> Self {
        Self { name: "Unassigned".into(), tone: Tone::Muted, count, points }
    }
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Muted,
    #[default]
    Normal,
    Alert,
}

pub struct Member {
    pub key: Value,
    pub position: Position,
    /// An index into `clusters`.
    pub cluster: Option<u32>,
}

pub struct Explanation {
    /// The id that the member held before this run.
    pub previous_id: Option<String>,
    /// Why it has no cluster.
    pub reason: Option<&'static str>,
}
