//! A run's results, for maps and files. Positions are `[longitude, latitude]`.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset};
use serde::{Deserialize, Serialize};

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

/// One region's result, in the form from which maps, GeoJSON and rows are made.
#[derive(Default)]
pub struct Picture {
    pub clusters: Vec<Cluster>,
    /// What has happened to the clusters since the run before, most important first.
    pub changes: Vec<Change>,
    pub layers: Vec<Layer>,
    /// Short segments, such as from an event to its road.
    pub links: Vec<[Position; 2]>,
    pub roads: RoadMap,
    /// The clusters' members. This is `None` unless they are the job's rows.
    pub members: Option<Vec<Member>>,
    /// The name of the column that holds a member's cluster id.
    pub id_column: Option<&'static str>,
    /// One explanation for each member, if the user has asked for them.
    pub explanations: Option<Vec<Explanation>>,
}

/// The road segments that a map draws under everything else.
#[derive(Clone, Default)]
pub struct RoadMap {
    pub lines: Vec<[Position; 2]>,
    pub is_from_osm: bool,
}

/// A cluster or a zone, as it is drawn and exported.
#[derive(Clone, Default)]
pub struct Cluster {
    pub id: String,
    pub region: String,
    pub size: u64,
    pub centroid: Position,
    /// The outline as an open ring, which may have only one or two points.
    pub outline: Vec<Position>,
    /// The distinct positions of the members.
    pub points: Vec<Position>,
    /// This is set if the cluster is one of the zones that cover its region. `outline` is then the outer ring
    /// of its largest piece.
    pub zone: Option<Zone>,
}

/// What a zone has beyond the fields of a [`Cluster`].
#[derive(Clone, Default)]
pub struct Zone {
    /// Each polygon is a closed, counter-clockwise outer ring, followed by its holes. No polygon crosses
    /// ±180°. A depot without deliveries has no polygons.
    pub polygons: Vec<Vec<Vec<Position>>>,
    /// The sum of the weights of the zone's deliveries.
    pub load: f64,
    /// The highest load that the zone may have.
    pub capacity: f64,
    /// Each kind of load by its name, if there are several. `load` and `capacity` are then those of the first.
    pub kinds: BTreeMap<String, Filling>,
    /// The number of separate areas into which the zone's deliveries fall.
    pub pieces: u64,
    pub depot: Option<Position>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Filling {
    pub load: f64,
    pub capacity: f64,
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

/// How strongly a layer stands out on the map.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Muted,
    #[default]
    Normal,
    Alert,
}

/// One selected node, and the cluster that it is in, if any.
pub struct Member {
    pub key: Value,
    pub position: Position,
    /// An index into `clusters`.
    pub cluster: Option<u32>,
}

/// What `--explain` adds to a member's row.
pub struct Explanation {
    /// The id that the member held before this run.
    pub previous_id: Option<String>,
    /// Why the member has no cluster.
    pub reason: Option<&'static str>,
}

/// A tenant's groups as one run left them, or as several did that ran on different regions.
#[derive(Clone, Default)]
pub struct Night {
    /// The `$now` of its last run.
    pub as_of: DateTime<FixedOffset>,
    pub run_ids: Vec<String>,
    pub is_a_restore: bool,
    pub groups: Vec<EarlierGroup>,
    /// The members that stood otherwise than on the next night, each by its place among those of all regions.
    pub members: Vec<(usize, Standing)>,
}

/// A group on one night, without its points.
#[derive(Clone, Default)]
pub struct EarlierGroup {
    pub cluster: Cluster,
    /// How many members joined it and left it that night, if the night before is known.
    pub turnover: Option<[u64; 2]>,
    pub first_seen: Option<Value>,
}

/// Where a member stood on some night.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    In(String),
    Unassigned,
    NotSelected,
}
