//! A tile's road nodes, and each event's match among them.

use std::sync::Arc;

use rayon::prelude::*;

use super::events::Tile;
use super::nearest::{self, Found, Network};
use super::settings::{ROAD_COLUMNS, ROAD_LABEL, ROAD_LOCATION};
use super::snapped::{Matched, RoadLink};
use crate::cypher::templates::runner;
use crate::cypher::{Query, Value};
use crate::error::{Error, Result};
use crate::geo::{Bounds, Position};
use crate::process::blocking;
use crate::run::Context;
use crate::spatial::roads::{RoadNode, Roads};

const DOUBTS_A_QUERY: usize = 5_000;

fn query(context: &Context, boxes: &[Bounds]) -> Query {
    let listed = |&Bounds { west, south, east, north }: &Bounds| Value::from_iter([west, south, east, north]);
    context.query("roads").with_list("boxes", boxes.iter().map(listed))
}

/// Fails if there is no road at all, since every event would then be stamped as unmatched.
pub async fn require(context: &Context) -> Result<()> {
    let mut cursor = context.data.cursor(&query(context, &[Bounds::WORLD])).await?;
    let mut has_roads = false;
    while !has_roads && let Some(row) = cursor.next().await? {
        has_roads = row.position()?.is_some();
    }
    cursor.close().await;
    if has_roads {
        return Ok(());
    }
    let label = context.target.tenant.schema.name(ROAD_LABEL);
    let location = context.target.tenant.schema.name(ROAD_LOCATION);
    Err(Error::usage(format!(
        "there are no roads: roads.cypher finds no `{label}` with a geographic point in `{location}`"
    ))
    .hint(
        "load them with `gdsrun load`, or set `road_label` and `road_location` under [schema] in gdsrun.toml",
    ))
}

/// Fetches the tile's roads, and matches each of its events. Near ties are
/// settled by the distances that the server measures.
pub async fn matches(context: &Context, tile: &Tile<'_>, radius_m: f64) -> Result<Matched> {
    context.step("roads");
    let mut roads = Vec::new();
    let label = context.target.tenant.schema.name(ROAD_LABEL);
    let mut cursor = context.cursor("roads", &query(context, &tile.boxes), label, ROAD_COLUMNS).await?;
    while let Some(row) = cursor.next().await? {
        context.observe("roads", &row)?;
        if let Some(position) = row.position()? {
            roads.push(RoadNode { node: row.get("node")?, key: row.key()?, position });
        }
    }
    cursor.close().await;

    context.step("nearest");
    let positions: Vec<_> = tile.events.iter().map(|event| event.position).collect();
    let (network, found) = blocking(move || {
        let network = Network::new(roads);
        let find =
            |position: Option<Position>| position.map_or(Found::Sure(None), |at| network.find(at, radius_m));
        let found: Vec<Found> = positions.into_par_iter().map(find).collect();
        (network, found)
    })
    .await?;

    let mut matches = vec![None; found.len()];
    let mut doubts = Vec::new();
    for (event, found) in found.into_iter().enumerate() {
        match found {
            Found::Sure(found) => matches[event] = found,
            Found::Among(roads) => doubts.push((event, roads)),
        }
    }
    for doubts in doubts.chunks(DOUBTS_A_QUERY) {
        let pair = |event: usize, road: u32| {
            tile.events[event]
                .position
                .into_iter()
                .flatten()
                .chain(network.roads[road as usize].position)
                .collect::<Value>()
        };
        let pairs: Value =
            doubts.iter().flat_map(|(event, roads)| roads.iter().map(|&road| pair(*event, road))).collect();
        let metres: Vec<f64> =
            context.data.read_one(&runner("snap/distances").with("pairs", pairs), "metres").await?;
        let mut metres = metres.into_iter();
        for (event, roads) in doubts {
            matches[*event] = nearest::best(roads.iter().copied().zip(&mut metres), radius_m);
        }
    }
    let links =
        matches.into_iter().map(|found| found.map(|(road, metres)| RoadLink { road, metres, foot: None }));
    Ok(Matched {
        links: links.collect(),
        roads: Arc::new(Roads { nodes: network.roads, ..Roads::default() }),
    })
}
