//! Reads the road segments in an area, and checks their costs and directions.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use tokio::sync::Mutex;

use super::elements::{Edge, RoadNode, Roads};
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::geo::{self, Bounds, Position};
use crate::run::Context;
use crate::run::step::Declaration;
use crate::text;

pub const EDGES: &str = "edges";
/// A box is widened to whole steps of a grid, so that neighbouring regions ask for the same one.
const STEPS_A_DEGREE: f64 = 10.0;
const HIGHEST_COST: f64 = 1e15;

/// The roads that one of the run's regions has read last, with their query.
#[derive(Default)]
struct LastRead(Mutex<Option<(Query, Arc<Roads>)>>);

/// Roads whose rows are still arriving.
#[derive(Default)]
struct Reading {
    roads: Roads,
    /// Each node's index, by its id.
    places: HashMap<i64, u32>,
    without_position: u64,
}

pub fn declaration() -> Declaration {
    let start = ["node", "key", "latitude", "longitude"];
    let rest = ["other", "other_key", "other_latitude", "other_longitude", "cost", "oneway"];
    Declaration::new(EDGES).takes(&[("box", "LIST<FLOAT>")]).returns(&[&start[..], &rest].concat())
}

/// Returns the segments that start within `bounds`. Without `needs_costs`, their costs and directions are not read.
pub async fn read(context: &Context, bounds: Bounds, needs_costs: bool) -> Result<Arc<Roads>> {
    context.step(EDGES);
    let Bounds { west, south, east, north } = bounds;
    let [west, south] = [west, south].map(|degrees| (degrees * STEPS_A_DEGREE).floor() / STEPS_A_DEGREE);
    let [east, north] = [east, north].map(|degrees| (degrees * STEPS_A_DEGREE).ceil() / STEPS_A_DEGREE);
    let goes_round = bounds.west > bounds.east && west <= east;
    let [west, east] = if goes_round { [-180.0, 180.0] } else { [west, east] };
    let query = context.query(EDGES).with_list("box", [west, south, east, north]);

    let last = context.once_a_run(async { Ok(LastRead::default()) }).await?;
    let mut last = last.0.lock().await;
    if let Some((_, roads)) = last.as_ref().filter(|(known, _)| known.is_same_as(&query)) {
        return Ok(roads.clone());
    }
    *last = None;
    let mut reading = Reading::default();
    let take =
        |row: Row| reading.take(&row, needs_costs).map_err(|error| error.within(query.statement.file()));
    context.each(EDGES, &query, take).await?;
    if reading.without_position > 0 {
        let segments = text::plural(reading.without_position, "road segment");
        context.warn(format!("{segments} left out, since an end has no position"));
    }
    let roads = Arc::new(reading.finish());
    *last = Some((query, roads.clone()));
    Ok(roads)
}

/// The error for a step that returns no segment. `place` says where it has looked.
pub fn none_found(context: &Context, place: &str) -> Error {
    let [label, name] = ["road_label", "road_type"].map(|key| context.target.tenant.schema.name(key));
    let file = context.query(EDGES).statement.file().to_owned();
    Error::usage(format!("there are no roads: {file} finds no `{name}` between `{label}` nodes {place}"))
        .hint("load them with `gdsrun load city.osm.pbf`, or set `road_label` and `road_type` under [schema]")
}

impl Reading {
    fn take(&mut self, row: &Row, needs_costs: bool) -> Result<()> {
        let mut ends = [0; 2];
        let columns = [
            ["node", "key", "longitude", "latitude"],
            ["other", "other_key", "other_longitude", "other_latitude"],
        ];
        for (end, [node, key, longitude, latitude]) in ends.iter_mut().zip(columns) {
            let node = row.get(node)?;
            if let Some(&place) = self.places.get(&node) {
                *end = place;
                continue;
            }
            let position = row.number(longitude)?.zip(row.number(latitude)?).map(Position::from);
            let Some(position) = position.filter(|&position| geo::is_usable(position)) else {
                self.without_position += 1;
                return Ok(());
            };
            *end = self.roads.nodes.len() as u32;
            self.places.insert(node, *end);
            self.roads.nodes.push(RoadNode { node, key: row.value(key)?, position });
        }
        self.roads.is_from_osm = self.roads.is_from_osm || row.get("from_osm").is_ok_and(|is: bool| is);
        let mut edge = Edge { ends, cost: 0.0, is_one_way: false };
        if needs_costs {
            let wrong = |column: &str, value: &Value| {
                let [from, to] = ends.map(|end| &self.roads.nodes[end as usize].key);
                Error::usage(format!("`{column}` is {value} for the road from {from} to {to}"))
            };
            let cost = row.value("cost")?;
            edge.cost = cost.as_number().filter(|cost| (0.0..=HIGHEST_COST).contains(cost)).ok_or_else(|| {
                wrong("cost", &cost)
                    .hint("return a number that is not negative, such as coalesce(road.metres, point.distance(here, there))")
            })?;
            edge.is_one_way = match row.value("oneway")? {
                Value::Null => false,
                Value::Boolean(is_one_way) => is_one_way,
                other => {
                    return Err(
                        wrong("oneway", &other).hint("return true or false, as road.oneway = 'yes' does")
                    );
                }
            };
        }
        self.roads.edges.push(edge);
        Ok(())
    }

    /// Sorts the nodes along a Hilbert curve, which also keeps a search within the processor's cache.
    fn finish(self) -> Roads {
        let Roads { nodes, mut edges, is_from_osm } = self.roads;
        let placed = nodes.into_iter().enumerate().map(|(at, node)| (geo::hilbert(node.position), node, at));
        let sorted = placed.sorted_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.key.order(&b.1.key)));
        let (mut nodes, mut places) = (Vec::new(), vec![0; sorted.len()]);
        for (_, node, at) in sorted {
            places[at] = nodes.len() as u32;
            nodes.push(node);
        }
        for edge in &mut edges {
            edge.ends = edge.ends.map(|end| places[end as usize]);
        }
        edges.sort_unstable_by_key(|edge| (edge.ends, edge.is_one_way, edge.cost.to_bits()));
        Roads { nodes, edges, is_from_osm }
    }
}
