//! The clusters that the database holds, as the pictures that a run would give.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use crate::db::Row;
use crate::error::Result;
use crate::geo::Position;
use crate::project::templates::built_in;
use crate::project::{Region, Scheme, Value};
use crate::run::picture::{Cluster, Detail, Layer, Member, Picture};
use crate::run::{Session, selection};

#[derive(Deserialize)]
struct Stored {
    id: String,
    region: String,
    size: u64,
    centroid: Position,
    outline: Vec<Position>,
}

/// By region. Unassigned deliveries that lie in none come under the empty name.
pub async fn pictures(session: &Session, detail: Detail) -> Result<BTreeMap<String, Picture>> {
    let tenant = &session.tenant;
    let mut names = serde_json::json!(tenant.schema);
    names["region_property"] = match &tenant.scheme {
        Scheme::Property(property) => property.as_str().into(),
        _ => serde_json::Value::Null,
    };
    let query = |name| built_in(name, &names).map(|statement| statement.query().with("tenant", &tenant.id));

    let mut pictures: BTreeMap<String, Picture> = BTreeMap::new();
    let mut places: HashMap<String, (String, u32)> = HashMap::new();
    for Stored { id, region, size, centroid, outline } in
        session.data.read_as(&query("runner/cluster/export_clusters")?).await?
    {
        let clusters = &mut pictures.entry(region.clone()).or_default().clusters;
        places.insert(id.clone(), (region.clone(), clusters.len() as u32));
        clusters.push(Cluster { id, region, size, centroid, outline, points: Vec::new() });
    }
    if detail < Detail::Places {
        return Ok(pictures);
    }

    let take = |row: Row| {
        let Some(position) = selection::position(&row)? else { return Ok(()) };
        let place = places.get(&row.value("cluster_id")?.plain());
        let region = match (place, &tenant.scheme) {
            (Some((region, _)), _) => region.clone(),
            (None, Scheme::Whole) => Region::everything().name,
            (None, Scheme::Areas(areas)) => {
                areas.locate(position).map(|at| areas.names()[at].clone()).unwrap_or_default()
            }
            (None, Scheme::Property(_)) => Some(row.value("region")?)
                .filter(|name| *name != Value::Null)
                .map(|name| name.plain())
                .unwrap_or_default(),
        };
        let (picture, cluster) = (pictures.entry(region).or_default(), place.map(|&(_, cluster)| cluster));
        match (cluster, &mut picture.layers[..]) {
            (Some(cluster), _) => picture.clusters[cluster as usize].points.push(position),
            (None, [unassigned]) => {
                unassigned.count += 1;
                unassigned.points.push(position);
            }
            (None, _) => picture.layers.push(Layer::unassigned(1, vec![position])),
        }
        if detail == Detail::Members {
            picture.members.push(Member { key: row.value("key")?, position, cluster });
        }
        Ok(())
    };
    session.data.each(&query("runner/cluster/export_members")?, take).await?;
    for Picture { clusters, layers, .. } in pictures.values_mut() {
        let clustered = clusters.iter_mut().map(|cluster| &mut cluster.points);
        for points in clustered.chain(layers.iter_mut().map(|layer| &mut layer.points)) {
            points.sort_unstable_by_key(|position| position.map(f64::to_bits));
            points.dedup();
        }
    }
    Ok(pictures)
}
