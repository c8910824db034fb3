//! The clusters or zones that the database holds, as the pictures that a run would give.

use std::collections::{BTreeMap, HashMap};

use super::selection::{self, Selection};
use crate::coordination::activity;
use crate::coordination::ledger::{Entries, LastRun};
use crate::cypher::templates::built_in;
use crate::cypher::{Columns, Value};
use crate::db::Row;
use crate::error::Result;
use crate::geo::Position;
use crate::project::{Region, Scheme};
use crate::results::communities::Summary;
use crate::results::picture::{Cluster, Detail, Layer, Member, Picture};
use crate::run::{Exported, Request, Session};

/// Where a job keeps its groups.
pub struct StoredGroups<'a> {
    /// The columns of the job's select.cypher. The last is also the name of a group's id in the job's rows.
    pub columns: Columns,
    /// The property that holds a member's id.
    pub property: &'a str,
    /// The groups' own nodes, without points.
    pub clusters: Vec<Cluster>,
}

/// The deliveries that an edited select.cypher returns, by node id.
type SelectedDeliveries = HashMap<i64, SelectedDelivery>;

struct SelectedDelivery {
    /// An index into the exported regions.
    region: usize,
    position: Position,
}

/// Repeats each region's last selection. Returns `None` if select.cypher is unedited, and so takes every
/// delivery.
async fn selected(
    session: &Session,
    regions: &[Region],
    entries: &Entries,
    columns: Columns,
) -> Result<Option<SelectedDeliveries>> {
    let Session { project, job, tenant, .. } = session;
    if !project.copy(&selection::declaration(columns).path(job.name()))?.edited {
        return Ok(None);
    }
    let mut selected = SelectedDeliveries::new();
    for (index, region) in regions.iter().enumerate() {
        let mut request = entries.last_run(&region.name).map(replay).unwrap_or_default();
        let target = |sets: &[_]| project.target(job.name(), tenant, region.clone(), sets);
        // A setting that the last run overrode may have been removed from the project since.
        request.sets.retain(|set| target(std::slice::from_ref(set)).is_ok());
        let select = selection::declaration(columns).render(project, &target(&request.sets)?)?;
        let query = select.query.with_all(&request.parameters(&activity::new_run_id()));
        let selection = Selection::read(&session.data, &query, region).await?;
        for point in &selection.points {
            selected.insert(point.node, SelectedDelivery { region: index, position: point.position });
        }
    }
    Ok(Some(selected))
}

/// A request with the `$now` and the overrides of a region's last run.
fn replay(last: &LastRun) -> Request {
    Request {
        as_of: last.now.as_ref().and_then(|now| now.parse().ok()),
        sets: last.sets.iter().filter_map(|set| set.parse().ok()).collect(),
        ..Request::default()
    }
}

/// Reads the stored groups as one picture for each region. Unassigned deliveries that lie in no region are
/// under the empty name.
///
/// A delivery without a cluster is an outlier only if the region's last run would have selected it.
pub async fn pictures(
    session: &Session,
    regions: &[Region],
    entries: &Entries,
    detail: Detail,
    stored: StoredGroups<'_>,
) -> Result<Exported> {
    let tenant = &session.tenant;
    let mut names = serde_json::json!(tenant.schema);
    names["property"] = stored.property.into();
    names["region_property"] = match &tenant.scheme {
        Scheme::Property(property) => property.as_str().into(),
        _ => serde_json::Value::Null,
    };
    let query = |name| built_in(name, &names).map(|statement| statement.query().with("tenant", &tenant.id));

    let mut pictures: BTreeMap<String, Picture> = BTreeMap::new();
    if detail == Detail::Rows {
        for region in regions {
            pictures.entry(region.name.clone()).or_default().members = Some(Vec::new());
        }
    }
    let mut places: HashMap<String, (String, u32)> = HashMap::new();
    for cluster in stored.clusters {
        let clusters = &mut pictures.entry(cluster.region.clone()).or_default().clusters;
        places.insert(cluster.id.clone(), (cluster.region.clone(), clusters.len() as u32));
        clusters.push(cluster);
    }
    let exported = |pictures: BTreeMap<String, Picture>| {
        let id_column = stored.columns.last().copied();
        pictures
            .into_iter()
            .map(|(region, picture)| (region, Picture { id_column, ..picture }.into()))
            .collect()
    };
    if detail < Detail::Places {
        return Ok(exported(pictures));
    }
    for (region, summary) in Summary::of_regions(&session.data, &session.ledger().await?.key).await? {
        pictures.entry(region).or_default().changes = summary.last_changes().to_vec();
    }

    let selected = selected(session, regions, entries, stored.columns).await?;
    let take = |row: Row| {
        let node: i64 = row.get("node")?;
        let place = places.get(&row.value("id")?.plain());
        let found = selected.as_ref().and_then(|selected| selected.get(&node));
        if selected.is_some() && found.is_none() && place.is_none() {
            return Ok(());
        }
        let Some(position) = found.map(|found| found.position).or(row.position()?) else { return Ok(()) };
        let selecting = found.map(|found| &regions[found.region].name);
        let region = match (place.map(|(region, _)| region).or(selecting), &tenant.scheme) {
            (Some(region), _) => region.clone(),
            (None, Scheme::Whole) => Region::everything().name,
            (None, Scheme::Areas(areas)) => {
                areas.locate(position).map(|at| areas.names()[at].clone()).unwrap_or_default()
            }
            (None, Scheme::Property(_)) => Some(row.value("region")?)
                .filter(|name| *name != Value::Null && !name.as_number().is_some_and(f64::is_nan))
                .map(|name| name.plain())
                .unwrap_or_default(),
        };
        let picture = pictures.entry(region).or_default();
        let cluster = place.map(|&(_, cluster)| cluster);
        match (cluster, &mut picture.layers[..]) {
            (Some(cluster), _) => picture.clusters[cluster as usize].points.push(position),
            (None, [unassigned]) => {
                unassigned.count += 1;
                unassigned.points.push(position);
            }
            (None, _) => picture.layers.push(Layer::unassigned(1, vec![position])),
        }
        if detail == Detail::Rows {
            picture.members.get_or_insert_default().push(Member {
                key: row.value("key")?,
                position,
                cluster,
            });
        }
        Ok(())
    };
    session.data.each(&query("runner/selection/members")?, take).await?;
    for Picture { clusters, layers, .. } in pictures.values_mut() {
        let clustered = clusters.iter_mut().map(|cluster| &mut cluster.points);
        for points in clustered.chain(layers.iter_mut().map(|layer| &mut layer.points)) {
            points.sort_unstable_by_key(|position| position.map(f64::to_bits));
            points.dedup();
        }
    }
    Ok(exported(pictures))
}
