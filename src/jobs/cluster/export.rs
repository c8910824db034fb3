//! Reads the stored clusters back from the database, for `gdsrun export`.

use serde::Deserialize;

use super::settings::{CLUSTER_ID, SELECTED_COLUMNS};
use crate::cypher::templates::built_in;
use crate::error::Result;
use crate::geo::Position;
use crate::results::picture::Cluster;
use crate::run::Session;
use crate::spatial::export::StoredGroups;

/// One cluster's node, as export_clusters.cypher returns it.
#[derive(Deserialize)]
struct ClusterRow {
    id: String,
    region: String,
    size: u64,
    centroid: Position,
    outline: Vec<Position>,
}

/// Reads the tenant's clusters in all regions, without their deliveries.
pub async fn stored(session: &Session) -> Result<StoredGroups<'_>> {
    let tenant = &session.tenant;
    let query =
        built_in("runner/cluster/export_clusters", &tenant.schema)?.query().with("tenant", &tenant.id);
    let cluster = |ClusterRow { id, region, size, centroid, outline }| Cluster {
        id,
        region,
        size,
        centroid,
        outline,
        ..Cluster::default()
    };
    let clusters = session.data.read_as(&query).await?.into_iter().map(cluster).collect();
    Ok(StoredGroups { columns: SELECTED_COLUMNS, property: tenant.schema.name(CLUSTER_ID), clusters })
}
