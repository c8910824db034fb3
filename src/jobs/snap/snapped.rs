//! One event, and the road node that was found for it.

use super::events::{Event, Present};
use super::nearest::{DOUBT_M, Road};
use crate::cypher::Value;

/// The columns that an exported file has for each event.
pub const COLUMNS: [&str; 5] = ["key", "road_key", "metres", "latitude", "longitude"];

/// An event with its link, which is `None` if no road lies within the radius.
#[derive(Clone, Copy)]
pub struct Snapped<'a> {
    pub event: &'a Event,
    pub link: Option<RoadLink<'a>>,
}

/// The road node that an event is snapped to, and the distance between them.
#[derive(Clone, Copy)]
pub struct RoadLink<'a> {
    pub road: &'a Road,
    pub metres: f64,
}

impl Snapped<'_> {
    /// A value for each of `COLUMNS`.
    pub fn row(&self) -> [Value; 5] {
        let road = self.link.map(|link| &link.road.key);
        let metres = self.link.map(|link| link.metres);
        let (longitude, latitude) = self.event.position.map(<(f64, f64)>::from).unzip();
        [self.event.key.clone(), road.into(), metres.into(), latitude.into(), longitude.into()]
    }

    /// Whether the database already holds this result.
    pub fn is_stored(&self) -> bool {
        match (self.event.present, self.link) {
            (Present::Unmatched, None) => true,
            (Present::Link { road: node, metres: stored }, Some(RoadLink { road, metres })) => {
                node == road.node && (stored - metres).abs() < DOUBT_M
            }
            _ => false,
        }
    }
}
