//! The zones that the database holds.

use serde::Deserialize;

use super::settings::{SELECTED_COLUMNS, ZONE_ID};
use crate::cypher::templates::built_in;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::picture::{Cluster, Zone};
use crate::run::Session;
use crate::spatial::export::Stored;

#[derive(Deserialize)]
struct Node {
    id: String,
    region: String,
    size: u64,
    load: f64,
    capacity: f64,
    pieces: u64,
    centroid: Position,
    depot: Option<Position>,
    outline: Vec<Position>,
    geometry: String,
}

#[derive(Deserialize)]
struct Geometry {
    coordinates: Vec<Vec<Vec<Position>>>,
}

pub async fn stored(session: &Session) -> Result<Stored<'_>> {
    let (tenant, mut clusters) = (&session.tenant, Vec::new());
    let query = built_in("runner/zones/export", &tenant.schema)?.query().with("tenant", &tenant.id);
    for Node { id, region, size, load, capacity, pieces, centroid, depot, outline, geometry } in
        session.data.read_as(&query).await?
    {
        let Geometry { coordinates: polygons } = serde_json::from_str(&geometry).map_err(|_| {
            Error::failed(format!("the `geometry` of the zone `{id}` is no MultiPolygon"))
                .hint("`gdsrun run zones --force` writes it anew")
        })?;
        let zone = Some(Zone { polygons, load, capacity, pieces, depot });
        clusters.push(Cluster { id, region, size, centroid, outline, points: Vec::new(), zone });
    }
    Ok(Stored { columns: SELECTED_COLUMNS, property: tenant.schema.name(ZONE_ID), clusters })
}
