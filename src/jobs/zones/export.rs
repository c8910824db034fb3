//! Reads the stored zones back from the database, for `gdsrun export`.

use serde::Deserialize;

use super::settings::{SELECTED_COLUMNS, ZONE_ID};
use crate::cypher::templates::built_in;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::results::picture::{Cluster, Zone};
use crate::run::Session;
use crate::spatial::export::StoredGroups;

/// One zone's node, as the export statement returns it.
#[derive(Deserialize)]
struct ZoneRow {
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

/// The GeoJSON MultiPolygon in a zone's `geometry`.
#[derive(Deserialize)]
struct Geometry {
    coordinates: Vec<Vec<Vec<Position>>>,
}

/// Reads the tenant's zones in all regions, without their deliveries.
pub async fn stored(session: &Session) -> Result<StoredGroups<'_>> {
    let tenant = &session.tenant;
    let mut clusters = Vec::new();
    let query = built_in("runner/zones/export", &tenant.schema)?.query().with("tenant", &tenant.id);
    for ZoneRow { id, region, size, load, capacity, pieces, centroid, depot, outline, geometry } in
        session.data.read_as(&query).await?
    {
        let Geometry { coordinates: polygons } = serde_json::from_str(&geometry).map_err(|_| {
            Error::failed(format!("the `geometry` of the zone `{id}` is no MultiPolygon"))
                .hint("`gdsrun run zones --force` writes it anew")
        })?;
        let zone = Some(Zone { polygons, load, capacity, pieces, depot });
        clusters.push(Cluster { id, region, size, centroid, outline, points: Vec::new(), zone });
    }
    Ok(StoredGroups { columns: SELECTED_COLUMNS, property: tenant.schema.name(ZONE_ID), clusters })
}
