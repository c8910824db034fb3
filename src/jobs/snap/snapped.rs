//! One event, and the road node that was found for it.

use super::events::{Event, Present};
use super::nearest::{DOUBT_M, Road};
use crate::cypher::Value;
use crate::results::{Delta, Item, NO_NODE};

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

    /// Adds the event to the job's result.
    pub fn add_to(&self, delta: &mut Delta) {
        let link = |road: &Value, metres: f64| Value::List(vec![road.clone(), metres.into()]);
        // The selection gives a stored link's road by its node id. Its key matters only if the link stays.
        let (before, after) = match (self.event.present, self.link) {
            (Present::Link { metres, .. }, Some(new)) if self.is_stored() => {
                (Some(link(&new.road.key, metres)), link(&new.road.key, metres))
            }
            (present, new) => {
                let before = match present {
                    Present::Unsettled => None,
                    Present::Unmatched => Some(Value::Null),
                    Present::Link { metres, .. } => Some(link(&Value::Null, metres)),
                };
                (before, new.map(|new| link(&new.road.key, new.metres)).into())
            }
        };
        let item = Item {
            other: self.link.map_or(NO_NODE, |link| link.road.node),
            before: before.map(|before| delta.pack(&before)),
            after: Some(delta.pack(&after)),
            is_forced: !self.is_stored(),
            ..Item::new(self.event.node, delta.pack(&self.event.key))
        };
        delta.items.push(item);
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
