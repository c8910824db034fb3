//! Reads a region's events a page at a time, and groups them into tiles that each need few roads.

use std::collections::HashSet;

use rayon::slice::ParallelSliceMut;

use super::settings::{EVENT_LABEL, Resnap};
use crate::cypher::Value;
use crate::db::Cursor;
use crate::error::Result;
use crate::geo::{self, Bounds, Position};
use crate::project::Extent;
use crate::run::Context;
use crate::run::step::SELECT;
use crate::spatial::selection::COLUMNS;
use crate::text;

const EVENTS_A_PAGE: usize = 300_000;
const CELLS_A_TILE: usize = 128;
/// A cell's side is 2 to this power steps of the Hilbert curve, which is about 5 km. A large radius widens
/// it.
const CELL_BITS: u32 = 19;

/// A node that is to be snapped to a road.
pub struct Event {
    pub node: i64,
    pub key: Value,
    /// This is `None` if the event has no usable position.
    pub position: Option<Position>,
    /// The event's place on the Hilbert curve.
    place: u64,
}

/// A cursor over a region's events.
pub struct Events<'a> {
    context: &'a Context,
    cursor: Option<Cursor>,
    /// Whether this region also takes the events that have no position.
    takes_unplaced: bool,
    /// The events that have been read, since a join may return one twice.
    seen: HashSet<i64>,
}

/// Events that lie close together, whose roads are fetched at once.
pub struct Tile<'a> {
    pub events: &'a [Event],
    /// Boxes that together cover everything within the radius of any of the events.
    pub boxes: Vec<Bounds>,
}

impl<'a> Events<'a> {
    pub async fn open(context: &'a Context, resnap: Resnap) -> Result<Self> {
        // An event without a position lies in no drawn region, so the first region stamps it.
        let (query, takes_unplaced) = match context.target.region.extent {
            Extent::Retired => {
                return Ok(Self { context, cursor: None, takes_unplaced: false, seen: HashSet::new() });
            }
            Extent::Area(_, 0) => (context.query_everywhere(SELECT)?, true),
            Extent::Area(..) => (context.selection()?, false),
            _ => (context.query(SELECT), true),
        };
        let resnap = if context.is_trial() { Resnap::All } else { resnap };
        let query = query.with("resnap", serde_json::json!(resnap).as_str());
        context.step(SELECT);
        let cursor =
            context.cursor(SELECT, &query, context.target.tenant.schema.name(EVENT_LABEL), COLUMNS).await?;
        Ok(Self { context, cursor: Some(cursor), takes_unplaced, seen: HashSet::new() })
    }

    /// Reads the next page of events, sorted along a Hilbert curve and without duplicates. Returns `None` at
    /// the end.
    pub async fn page(&mut self) -> Result<Option<Vec<Event>>> {
        self.context.step(SELECT);
        let mut events = Vec::new();
        while events.len() < EVENTS_A_PAGE
            && let Some(cursor) = &mut self.cursor
        {
            let Some(row) = cursor.next().await? else {
                if let Some(cursor) = self.cursor.take() {
                    cursor.close().await;
                }
                break;
            };
            self.context.observe(SELECT, &row)?;
            let position = row.position()?;
            if position.map_or(self.takes_unplaced, |position| self.context.target.region.holds(position))
                && self.seen.insert(row.get("node")?)
            {
                let place = position.map_or(0, geo::hilbert);
                events.push(Event { node: row.get("node")?, key: row.key()?, position, place });
                if events.len().is_multiple_of(10_000) {
                    self.context
                        .bar
                        .set_message(format!("{SELECT}: {}", text::plural(events.len(), "event")));
                }
            }
        }
        events.par_sort_unstable_by_key(|event| (event.place, event.node));
        self.context.check_selected(events.iter().map(|event| event.node)).await?;
        Ok(if events.is_empty() { None } else { Some(events) })
    }
}

/// Groups a page of events, which must be in the order of the Hilbert curve, into tiles.
pub fn tiles(mut page: &[Event], radius_m: f64) -> Vec<Tile<'_>> {
    // Boxes much smaller than the radius would each fetch the same roads.
    let bits = CELL_BITS + (radius_m / 600.0).max(1.0).log2().ceil() as u32;
    let cells: Vec<_> =
        page.chunk_by(|one, other| one.place >> (2 * bits) == other.place >> (2 * bits)).collect();
    let tile = |cells: &[&[Event]]| {
        let around = |cell: &&[Event]| Bounds::around(cell.iter().filter_map(|event| event.position));
        let events = page.split_off(..cells.iter().map(|cell| cell.len()).sum()).unwrap_or_default();
        Tile {
            events,
            boxes: cells.iter().filter_map(around).map(|bounds| bounds.grown(radius_m + 0.01)).collect(),
        }
    };
    cells.chunks(CELLS_A_TILE).map(tile).collect()
}
