//! A region's nodes, as `select.cypher` returns them.

use std::collections::HashMap;
use std::sync::Arc;

use super::step::{Declaration, SELECT};
use crate::cypher::{Query, Value};
use crate::db::{Db, Row};
use crate::error::{Error, Result};
use crate::geo::{self, Position};
use crate::project::{Extent, Region};

const MOST_FEATURES: usize = 64;

#[derive(Default)]
pub struct Selection {
    /// By node id, each once.
    pub points: Vec<Point>,
    /// The distinct cluster ids that the points hold.
    pub ids: Vec<String>,
    pub dimensions: usize,
    features: Vec<f64>,
    /// Rows without a usable position, or with a missing feature.
    pub invalid: u64,
}

pub struct Point {
    pub node: i64,
    pub key: Value,
    pub position: Position,
    /// An index into `ids`.
    pub held: Option<u32>,
    row: u32,
}

/// By region, the last query and what it selected.
pub type Memo = tokio::sync::Mutex<HashMap<String, (String, Arc<Selection>)>>;

pub fn declaration() -> Declaration {
    Declaration::new(SELECT).returns(&["node", "key", "latitude", "longitude"])
}

/// `None` if the row's position is missing, out of range or (0, 0).
pub fn position(row: &Row) -> Result<Option<Position>> {
    let position = row.number("longitude")?.zip(row.number("latitude")?).map(Position::from);
    Ok(position.filter(|&position| geo::is_usable(position)))
}

/// The row's key, which a write sends back to recognise the node.
pub fn key(row: &Row) -> Result<Value> {
    match row.value("key")? {
        // No property holds a map. The server sends one for a type that this protocol lacks, such as UUID.
        Value::Map(_) => Err(Error::usage(
            "a node's key arrives as a map, which no write could match with the stored key",
        )
        .hint("a native UUID does so; set `key` under [schema] to a property that holds text or a number")),
        key => Ok(key),
    }
}

impl Selection {
    pub async fn read(db: &Db, query: &Query, region: &Region, progress: impl Fn(usize)) -> Result<Self> {
        let mut selection = Self::default();
        if matches!(region.extent, Extent::Retired) {
            return Ok(selection);
        }
        let mut ids: HashMap<String, u32> = HashMap::new();
        let mut optional = None;
        let take = |row: Row| {
            let &mut (has_id, has_features) =
                optional.get_or_insert_with(|| (row.has("cluster_id"), row.has("features")));
            let (node, position) = (row.get("node")?, position(&row)?);
            if position.is_some_and(|position| !region.holds(position)) {
                return Ok(());
            }
            let is_whole = match has_features && position.is_some() {
                true => (selection.add_features(row.value("features")?))
                    .map_err(|error| error.within(query.statement.file()))?,
                false => true,
            };
            let Some(position) = position.filter(|_| is_whole) else {
                selection.invalid += 1;
                return Ok(());
            };
            let (id, next) = (if has_id { row.value("cluster_id")? } else { Value::Null }, ids.len() as u32);
            let held =
                Some(id).filter(|id| *id != Value::Null).map(|id| *ids.entry(id.plain()).or_insert(next));
            let count = selection.points.len();
            if count.is_multiple_of(10_000) {
                progress(count);
            }
            selection.points.push(Point { node, key: key(&row)?, position, held, row: count as u32 });
            Ok(())
        };
        db.each(query, take).await?;

        // Writing in this order touches each page of the store once. A join may have returned a node twice.
        selection.points.sort_unstable_by_key(|point| (point.node, point.row));
        selection.points.dedup_by_key(|point| point.node);
        selection.points.shrink_to_fit();
        selection.ids = vec![String::new(); ids.len()];
        for (id, index) in ids {
            selection.ids[index as usize] = id;
        }
        Ok(selection)
    }

    /// Whether the row has all its features.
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

    pub fn features(&self, point: &Point) -> &[f64] {
        &self.features[point.row as usize * self.dimensions..][..self.dimensions]
    }

    pub fn held(&self, point: &Point) -> Option<&str> {
        point.held.map(|index| self.ids[index as usize].as_str())
    }
}
