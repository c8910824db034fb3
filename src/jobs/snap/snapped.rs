//! One event, and the road node that was found for it.

use super::events::Event;
use super::nearest::{DOUBT_M, Road};
use crate::cypher::Value;
use crate::results::{Delta, Item, NO_NODE};
use crate::store::Stored;

/// The columns that an exported file has for each event.
pub const COLUMNS: [&str; 5] = ["key", "road_key", "metres", "latitude", "longitude"];

/// An event with its link, which is `None` if no road lies within the radius.
#[derive(Clone, Copy)]
pub struct Snapped<'a> {
    pub event: &'a Event,
    pub link: Option<RoadLink<'a>>,
    /// What the event holds already, if it has a stamp or a link.
    pub stored: Option<&'a Stored>,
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

    /// Adds the event to the job's result. Returns whether it needs no write, which only one that `may_stay` can do.
    pub fn add_to(&self, delta: &mut Delta, may_stay: bool) -> bool {
        let before = self.stored.and_then(|stored| stored.value.as_ref()).map(|value| delta.pack(value));
        let is_stored = self.is_stored();
        let link = self.link.map(|link| Value::List(vec![link.road.key.clone(), link.metres.into()]));
        let stays = is_stored && may_stay;
        let item = Item {
            other: self.link.map_or(NO_NODE, |link| link.road.node),
            before,
            after: if is_stored { before } else { Some(delta.pack(&link.into())) },
            is_forced: !stays,
            ..Item::new(self.event.node, delta.pack(&self.event.key))
        };
        delta.items.push(item);
        stays
    }

    /// Whether the database already holds this result.
    pub fn is_stored(&self) -> bool {
        let stored = self.stored.filter(|stored| !stored.is_untidy).and_then(|stored| stored.value.as_ref());
        match (stored, self.link) {
            (Some(Value::Null), None) => true,
            (Some(Value::List(link)), Some(RoadLink { road, metres })) => {
                matches!(&link[..], [key, Value::Float(stored)] if *key == road.key && (stored - metres).abs() < DOUBT_M)
            }
            _ => false,
        }
    }
}
