//! A region's nodes, as `select.cypher` returns them.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::slice::ParallelSliceMut;

use crate::cypher::{Columns, Query, Value};
use crate::db::{Db, Row};
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::project::{Extent, Region};
use crate::results::communities::{Holder, Holders};
use crate::results::packed::{self, Arena, Slot};
use crate::run::Context;
use crate::run::census::Tally;
use crate::run::packing::Room;
use crate::run::step::{Declaration, SELECT};
use crate::text;

/// What every selection of positions returns. A job may name one more column, for the id that each node holds.
pub const COLUMNS: Columns = &["node", "key", "latitude", "longitude"];

const MOST_FEATURES: usize = 64;
const HEAVIEST: f64 = 1e15;

/// The points that `select.cypher` has returned for one region.
#[derive(Default)]
pub struct Selection {
    /// The points, sorted by node id and without duplicates.
    pub points: Vec<Point>,
    keys: Arena,
    /// The distinct ids that the points hold.
    pub ids: Vec<String>,
    /// How many features each point has.
    pub dimensions: usize,
    features: Vec<f64>,
    /// The kinds of load, each a column, if `capacity` names several. Otherwise the one load is the column `weight`.
    pub kinds: Vec<String>,
    /// The loads of each row, if the rows have their columns.
    weights: Vec<f64>,
    /// The values of the column `pinned`, by row. Null and false are left out.
    pins: HashMap<u32, Value>,
    /// What is wrong with the first unusable weight. Only a job that weighs its points treats this as an
    /// error.
    pub bad_weight: Option<String>,
    /// How many rows have no usable position.
    pub invalid: u64,
    /// How many rows lack one of their `features`, and the key of the first.
    featureless: Option<(u64, Value)>,
}

/// One selected node.
pub struct Point {
    pub node: i64,
    key: Slot,
    pub position: Position,
    /// The cluster or zone id that the node holds now, as an index into `Selection::ids`.
    pub held: Option<u32>,
    row: u32,
}

/// A selection whose rows are still arriving.
struct Reading<'a> {
    selection: Selection,
    query: &'a Query,
    region: &'a Region,
    held_column: Option<&'static str>,
    ids: HashMap<String, u32>,
    /// Whether the rows have a `features` column. This is `None` before the first row.
    has_features: Option<bool>,
    has_weight: Option<bool>,
    has_pins: Option<bool>,
}

/// The last of a job's columns, which has the id that each node holds.
pub fn id_column(columns: Columns) -> &'static str {
    columns[columns.len() - 1]
}

pub fn declaration(columns: Columns) -> Declaration {
    Declaration::new(SELECT).returns(columns)
}

/// Reads the region's points, and notes their number and what follows from their latitude.
pub async fn select(context: &Context, columns: Columns) -> Result<Arc<Selection>> {
    context.step(SELECT);
    let query = context.selection()?;
    let selection = context.shared_reading(&query, read_for(context, &query, columns)).await?;
    let mut tally = Tally::default();
    for point in &selection.points {
        tally.add(point.position);
    }
    context.note_tally(&tally);
    context.figures(|figures| figures.invalid = Some(selection.invalid));
    if let Some((count, key)) = &selection.featureless {
        let nodes = text::plural(*count, "node");
        context.warn(format!(
            "{nodes} left out for a null or NaN in `features`, such as the one with the key {key}"
        ));
    }
    context.review_selection(tally.points).await;
    Ok(selection)
}

async fn read_for(context: &Context, query: &Query, columns: Columns) -> Result<Selection> {
    let region = &context.target.region;
    if matches!(region.extent, Extent::Retired) {
        return Ok(Selection::default());
    }
    let room = context.room_to_pack().await?;
    let mut outcome =
        read_rows(context, query, columns, room.as_ref().filter(|_| !context.is_a_show())).await;
    // Only a node that has something else than a position makes the quick reading fail where the step itself would not.
    if room.is_some()
        && outcome
            .as_ref()
            .is_err_and(|error| error.code.as_ref().is_some_and(|code| code.contains(".Statement.")))
    {
        outcome = read_rows(context, query, columns, None).await;
    }
    if let Some(room) = room {
        room.hold.release().await;
    }
    let selection = outcome?;
    if !context.shows(SELECT) {
        context.check_selected(selection.points.iter().map(|point| point.node)).await?;
    }
    Ok(selection)
}

/// Reads the rows of `query`, or the same ones in shares if there is `room`.
async fn read_rows(
    context: &Context,
    query: &Query,
    columns: Columns,
    room: Option<&Room>,
) -> Result<Selection> {
    let mut reading = Reading::new(query, &context.target.region, columns);
    let capacity = Value::from(context.target.settings.own().remove("capacity"));
    reading.selection.kinds = capacity.into_entries().into_keys().collect();
    let take = |row: Row| {
        let count = reading.selection.points.len();
        if count.is_multiple_of(10_000) {
            context.bar.set_message(format!("{SELECT}: {}", text::plural(count, "point")));
        }
        reading.take(&row)
    };
    if let Some(room) = room {
        context.each_in_shares(room, columns, take).await?;
    } else {
        context.each(SELECT, query, take).await?;
    }
    Ok(reading.finish())
}

impl<'a> Reading<'a> {
    fn new(query: &'a Query, region: &'a Region, columns: Columns) -> Self {
        let held_column = columns.get(COLUMNS.len()).copied();
        Self {
            selection: Selection::default(),
            query,
            region,
            held_column,
            ids: HashMap::new(),
            has_features: None,
            has_weight: None,
            has_pins: None,
        }
    }

    fn take(&mut self, row: &Row) -> Result<()> {
        let node = row.get("node")?;
        let position = row.position()?;
        if position.is_some_and(|position| !self.region.holds(position)) {
            return Ok(());
        }
        let has_features = *self.has_features.get_or_insert_with(|| row.has("features"));
        if has_features && position.is_some() {
            let added = self.selection.add_features(row.value("features")?);
            let is_complete = added.map_err(|error| error.within(self.query.statement.file()))?;
            if !is_complete {
                self.selection.featureless.get_or_insert((0, row.key()?)).0 += 1;
                return Ok(());
            }
        }
        let Some(position) = position else {
            self.selection.invalid += 1;
            return Ok(());
        };
        let Selection { kinds, weights, bad_weight, pins, points, keys, .. } = &mut self.selection;
        let has_weight = kinds.is_empty() && *self.has_weight.get_or_insert_with(|| row.has("weight"));
        for column in kinds.iter().map(String::as_str).chain(has_weight.then_some("weight")) {
            let value = row.value(column).map_err(|error| {
                error
                    .hint(format!("`capacity` names it, so return it; `1 AS {column}` counts the deliveries"))
            })?;
            let weight = value.as_number().filter(|weight| (0.0..=HEAVIEST).contains(weight));
            if weight.is_none() && bad_weight.is_none() {
                let value = text::shown(&value.to_string());
                *bad_weight = Some(format!("`{column}` is {value} for the node with the key {}", row.key()?));
            }
            weights.push(weight.unwrap_or(0.0));
        }
        if *self.has_pins.get_or_insert_with(|| row.has("pinned")) {
            let pin =
                Some(row.value("pinned")?).filter(|pin| !matches!(pin, Value::Null | Value::Boolean(false)));
            pins.extend(pin.map(|pin| (points.len() as u32, pin)));
        }
        let id =
            self.held_column.map(|column| row.value(column)).transpose()?.filter(|id| *id != Value::Null);
        let next = self.ids.len() as u32;
        let held = id.map(|id| {
            *self.ids.entry(if let Value::Text(id) = id { id } else { id.plain() }).or_insert(next)
        });
        let key = keys.keep(&packed::pack(&row.key()?));
        points.push(Point { node, key, position, held, row: points.len() as u32 });
        Ok(())
    }

    fn finish(self) -> Selection {
        let Self { mut selection, ids, .. } = self;
        // Writing in this order touches each page of the store once. A join may have returned a node twice.
        selection.points.par_sort_unstable_by_key(|point| (point.node, point.row));
        selection.points.dedup_by_key(|point| point.node);
        selection.points.shrink_to_fit();
        // The ids are numbered in their own order, so that nothing depends on that of the rows.
        let mut numbers = vec![0; ids.len()];
        for (id, first_number) in ids.into_iter().sorted_unstable() {
            numbers[first_number as usize] = selection.ids.len() as u32;
            selection.ids.push(id);
        }
        selection.points.iter_mut().for_each(|point| point.held = point.held.map(|id| numbers[id as usize]));
        selection
    }
}

impl Holders for Selection {
    fn ids(&self) -> &[String] {
        &self.ids
    }

    fn count(&self) -> usize {
        self.points.len()
    }

    fn at(&self, place: usize) -> Holder<'_> {
        let point = &self.points[place];
        Holder { node: point.node, key: self.keys.bytes(point.key), held: point.held, label: 0 }
    }

    fn find(&self, node: i64) -> Option<usize> {
        self.points.binary_search_by_key(&node, |point| point.node).ok()
    }
}

impl Selection {
    /// The points that `query` gives outside a run, without the ids that they hold.
    pub async fn read(db: &Db, query: &Query, region: &Region) -> Result<Self> {
        let mut reading = Reading::new(query, region, COLUMNS);
        if !matches!(region.extent, Extent::Retired) {
            db.each(query, |row| reading.take(&row)).await?;
        }
        Ok(reading.finish())
    }

    /// Stores one row's features. Returns false, and stores nothing, if any of them is missing.
    fn add_features(&mut self, value: Value) -> Result<bool> {
        let unusable = |what: String| {
            Error::usage(format!("`features` {what}")).hint(format!(
                "return a list of up to {MOST_FEATURES} numbers, scaled to metres, of one length in every row"
            ))
        };
        let items = match value {
            Value::Null => return Ok(false),
            Value::List(items) if items.len() <= MOST_FEATURES => items,
            Value::List(items) => return Err(unusable(format!("has {} items", items.len()))),
            other => return Err(unusable(format!("is {other}"))),
        };
        if let Some(wrong) = items.iter().find(|item| **item != Value::Null && item.as_number().is_none()) {
            return Err(unusable(format!("holds {wrong}")));
        }
        let numbers: Vec<f64> =
            items.iter().filter_map(Value::as_number).filter(|number| number.is_finite()).collect();
        if numbers.len() < items.len() {
            return Ok(false);
        }
        if !self.points.is_empty() && numbers.len() != self.dimensions {
            return Err(unusable(format!(
                "has {} items in one row and {} in another",
                self.dimensions,
                numbers.len()
            )));
        }
        self.dimensions = numbers.len();
        self.features.extend(numbers);
        Ok(true)
    }

    pub fn key(&self, point: &Point) -> Value {
        packed::unpack(self.keys.bytes(point.key))
    }

    /// The point's load of each kind. There is always one.
    pub fn weights(&self, point: &Point) -> &[f64] {
        let kinds = self.kinds.len().max(1);
        self.weights.get(point.row as usize * kinds..(point.row as usize + 1) * kinds).unwrap_or(&[1.0])
    }

    /// The id of the zone that the point is pinned to. The pin `true` stands for the one that it holds, if any.
    pub fn pin(&self, point: &Point) -> Option<String> {
        match self.pins.get(&point.row)? {
            Value::Boolean(_) => point.held.map(|id| self.ids[id as usize].clone()),
            id => Some(id.plain()),
        }
    }

    pub fn features(&self, point: &Point) -> &[f64] {
        &self.features[point.row as usize * self.dimensions..][..self.dimensions]
    }
}
