//! One event, and the road that was found for it.

use std::sync::Arc;

use super::events::Event;
use super::nearest::DOUBT_M;
use super::settings::Onto;
use crate::cypher::Value;
use crate::geo::{self, Position};
use crate::results::communities::position;
use crate::results::{Delta, Item, NO_NODE};
use crate::spatial::roads::{RoadNode, Roads};
use crate::store::Stored;

/// Some events' links, in their order, and the roads that those lead to.
pub struct Matched {
    pub roads: Arc<Roads>,
    pub links: Vec<Option<RoadLink>>,
}

/// An event with its link, which is `None` if no road lies within the radius.
#[derive(Clone, Copy)]
pub struct Snapped<'a> {
    pub event: &'a Event,
    pub link: Option<RoadLink>,
    pub nodes: &'a [RoadNode],
    /// What the event holds already, if it has a stamp or a link.
    pub stored: Option<&'a Stored>,
}

/// The index of the road node that an event is linked to, and the distance to that node or its segment.
#[derive(Clone, Copy)]
pub struct RoadLink {
    pub road: u32,
    pub metres: f64,
    /// The segment's nearest point, and the index of its other end.
    pub foot: Option<(Position, u32)>,
}

/// The columns that an exported file has for each event.
pub fn columns(to: Onto) -> Vec<&'static str> {
    let of_segments =
        ["other_key", "foot_latitude", "foot_longitude"].into_iter().filter(|_| to == Onto::Segment);
    ["key", "road_key", "metres", "latitude", "longitude"].into_iter().chain(of_segments).collect()
}

/// A value for each of the `columns`, given an event's value in the result.
pub fn row(to: Onto, key: Value, link: Value, at: Option<Position>) -> Vec<Value> {
    let mut link = link.into_items().into_iter();
    let [road, metres, foot, other] = [(); 4].map(|()| Value::from(link.next()));
    let degrees = |at: Option<Position>| [1, 0].map(|axis| Value::from(at.map(|at| at[axis])));
    let mut row = vec![key, road, metres];
    row.extend(degrees(at));
    if to == Onto::Segment {
        row.push(other);
        row.extend(degrees(position(&foot)));
    }
    row
}

impl Snapped<'_> {
    fn key(&self, road: u32) -> Value {
        self.nodes[road as usize].key.clone()
    }

    /// The event's value in the result.
    pub fn value(&self) -> Value {
        let Some(RoadLink { road, metres, foot }) = self.link else { return Value::Null };
        let on_segment = foot
            .map(|([longitude, latitude], other)| [Value::Point { latitude, longitude }, self.key(other)]);
        [self.key(road), metres.into()].into_iter().chain(on_segment.into_iter().flatten()).collect()
    }

    /// Where the event meets the road.
    pub fn meeting(&self) -> Option<Position> {
        self.link.map(|link| link.foot.map_or(self.nodes[link.road as usize].position, |(foot, _)| foot))
    }

    /// Adds the event to the job's result. Returns whether it needs no write, which only one that `may_stay` can do.
    pub fn add_to(&self, delta: &mut Delta, may_stay: bool) -> bool {
        let before = self.stored.and_then(|stored| stored.value.as_ref()).map(|value| delta.pack(value));
        let is_stored = self.is_stored();
        let stays = is_stored && may_stay;
        let item = Item {
            other: self.link.map_or(NO_NODE, |link| self.nodes[link.road as usize].node),
            before,
            after: if is_stored { before } else { Some(delta.pack(&self.value())) },
            is_forced: !stays,
            ..Item::new(self.event.node, delta.pack(&self.event.key))
        };
        delta.items.push(item);
        stays
    }

    /// Whether the database already holds this result.
    pub fn is_stored(&self) -> bool {
        let stored = self.stored.filter(|stored| !stored.is_untidy).and_then(|stored| stored.value.as_ref());
        let Some(Value::List(stored)) = stored else { return stored.is_some() && self.link.is_none() };
        let is_same = |(at, (stored, new)): (usize, (&Value, &Value))| match (at, stored, new) {
            (1, Value::Float(stored), Value::Float(new)) => (stored - new).abs() < DOUBT_M,
            (2, ..) => {
                position(stored).zip(position(new)).is_some_and(|(a, b)| geo::distance(a, b) < DOUBT_M)
            }
            _ => stored == new,
        };
        let new = self.value().into_items();
        stored.len() == new.len() && stored.iter().zip(&new).enumerate().all(is_same)
    }
}
