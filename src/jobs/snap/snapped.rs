//! One event, and the road node that was found for it.

use super::events::{Event, Present};
use super::nearest::{DOUBT_M, Road};
use crate::cypher::Value;

/// What a file has of each event.
pub const COLUMNS: [&str; 5] = ["key", "road_key", "metres", "latitude", "longitude"];

#[derive(Clone, Copy)]
pub struct Snapped<'a> {
    pub event: &'a Event,
    pub link: Option<(&'a Road, f64)>,
}

impl Snapped<'_> {
    /// A value for each of `COLUMNS`.
    pub fn row(&self) -> [Value; 5] {
        let (road, metres) = self.link.map(|(road, metres)| (&road.key, metres)).unzip();
        let (longitude, latitude) = self.event.position.map(<(f64, f64)>::from).unzip();
        [self.event.key.clone(), road.into(), metres.into(), latitude.into(), longitude.into()]
    }

    pub fn is_stored(&self) -> bool {
        match (self.event.present, self.link) {
            (Present::Unmatched, None) => true,
            (Present::Link(node, stored), Some((road, metres))) => {
                node == road.node && (stored - metres).abs() < DOUBT_M
            }
            _ => false,
        }
    }
}
