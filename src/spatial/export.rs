//! The clusters or zones that the database holds or once held, as the pictures that a run would give.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde_json::json;

use super::described;
use super::selection::{self, Selection};
use crate::coordination::activity;
use crate::coordination::ledger::LastRun;
use crate::cypher::templates::built_in;
use crate::cypher::{Columns, Value};
use crate::db::Row;
use crate::error::Result;
use crate::geo::Position;
use crate::history::{Origin, Past};
use crate::project::{Region, Scheme};
use crate::results::communities::Summary;
use crate::results::picture::{Cluster, Detail, Layer, Member, Picture};
use crate::results::{Output, Shape, Table, packed};
use crate::run::{Export, Exported, Request, Session};

/// The deliveries that an edited select.cypher returns, by node id.
type SelectedDeliveries = HashMap<i64, SelectedDelivery>;

struct SelectedDelivery {
    /// An index into the exported regions.
    region: usize,
    position: Position,
}

/// Repeats each region's last selection. Returns `None` if select.cypher is unedited, and so takes every
/// delivery.
async fn selected(export: &Export<'_>, columns: Columns) -> Result<Option<SelectedDeliveries>> {
    let Export { session, regions, .. } = *export;
    let Session { project, job, tenant, .. } = session;
    if !project.copy(&selection::declaration(columns).path(job.name()))?.edited {
        return Ok(None);
    }
    let mut selected = SelectedDeliveries::new();
    for (index, region) in regions.iter().enumerate() {
        let mut request = export.last_run(&region.name).map(replay).unwrap_or_default();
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

/// Reads the groups' own nodes, without points, the largest first.
async fn groups(export: &Export<'_>, shape: &Shape) -> Result<Vec<Cluster>> {
    let is_zone = shape.properties().contains(&"geometry".into());
    let mut groups = Vec::new();
    if let Some(pasts) = export.past {
        for (region, past) in pasts {
            for (id, properties) in past.sheet(shape).results() {
                let (id, properties) =
                    (packed::unpack(id).plain(), packed::unpack(properties).into_entries());
                groups.extend(described::group(id, region.clone(), properties, is_zone)?);
            }
        }
    } else {
        let tenant = export.session.partition(&Region::everything()).await?;
        for row in tenant.db.read(&tenant.query("stored/tenants_groups", shape, json!({}))?).await? {
            let properties = row.value("properties")?.into_entries();
            groups.extend(described::group(row.get("id")?, row.get("region")?, properties, is_zone)?);
        }
    }
    groups.sort_by(|one, other| (Reverse(one.size), &one.id).cmp(&(Reverse(other.size), &other.id)));
    Ok(groups)
}

/// The region and the packed id of each delivery of an earlier result, by its packed key.
fn earlier_members<'a>(
    pasts: &'a BTreeMap<String, Past>,
    shape: &Shape,
) -> BTreeMap<&'a [u8], (&'a String, &'a [u8])> {
    let mut pasts: Vec<_> = pasts.iter().collect();
    // A delivery that moved between two regions' runs is in both their results, and the later run had it.
    pasts.sort_by_key(|(_, past)| past.entry.as_ref().map(|entry| entry.recorded_at));
    let members = pasts.into_iter().flat_map(|(region, past)| {
        past.sheet(shape).rows().filter_map(move |(key, id)| Some((key, (region, id?))))
    });
    members.collect()
}

/// The region in which a stored delivery lies now, or the empty name.
fn region_of(scheme: &Scheme, row: &Row, position: Position) -> Result<String> {
    Ok(match scheme {
        Scheme::Whole => Region::everything().name,
        Scheme::Areas(areas) => {
            areas.locate(position).map(|at| areas.names()[at].clone()).unwrap_or_default()
        }
        Scheme::Property(_) => Some(row.value("region")?)
            .filter(|name| *name != Value::Null && !name.as_number().is_some_and(f64::is_nan))
            .map(|name| name.plain())
            .unwrap_or_default(),
    })
}

/// Gives one picture for each region. Unassigned deliveries that lie in no region are under the empty name. `columns`
/// are those of the job's select.cypher.
///
/// A delivery without a cluster is an outlier only if the region's run would have selected it. The history has no
/// positions, so a delivery of an earlier result is drawn where it is now, and one that has gone is only a row.
pub async fn pictures(export: &Export<'_>, columns: Columns) -> Result<Exported> {
    let Export { session, regions, detail, .. } = *export;
    let (of_groups, of_members): (Vec<_>, Vec<_>) = session.shapes().into_iter().partition(Shape::is_groups);
    let mut pictures: BTreeMap<String, Picture> = BTreeMap::new();
    for region in regions {
        let picture = pictures.entry(region.name.clone()).or_default();
        picture.members = (detail == Detail::Rows).then(Vec::new);
    }
    let mut places: HashMap<String, (String, u32)> = HashMap::new();
    for group in groups(export, &of_groups[0]).await? {
        let clusters = &mut pictures.entry(group.region.clone()).or_default().clusters;
        places.insert(group.id.clone(), (group.region.clone(), clusters.len() as u32));
        clusters.push(group);
    }
    let mut earlier = export.past.map(|pasts| earlier_members(pasts, &of_members[0]));

    if detail >= Detail::Places {
        let summaries = match export.past {
            Some(pasts) => pasts
                .iter()
                .filter_map(|(region, past)| Some((region.clone(), past.last_run.summary.clone()?)))
                .collect(),
            None => session.ledger().await?.summaries(&session.data).await?,
        };
        for (region, summary) in
            summaries.into_iter().filter_map(|(region, json)| Some((region, Summary::parse(&json)?)))
        {
            pictures.entry(region).or_default().changes = summary.last_changes().to_vec();
        }
        // A result that was found stored when its history began does not list the deliveries that were unassigned.
        let lists_outliers = |region: &String| {
            let entry = export.past.map(|pasts| pasts.get(region).and_then(|past| past.entry.as_ref()));
            entry.is_some_and(|entry| entry.is_none_or(|entry| entry.about.origin != Origin::Unknown))
        };
        let selected = selected(export, columns).await?;
        let take = |row: Row| {
            let (node, key): (i64, _) = (row.get("node")?, row.value("key")?);
            let found = selected.as_ref().and_then(|selected| selected.get(&node));
            let Some(position) = found.map(|found| found.position).or(row.position()?) else { return Ok(()) };
            let (listed_in, id) = match &mut earlier {
                Some(earlier) => earlier
                    .remove(&packed::pack(&key)[..])
                    .map(|(region, id)| (region, packed::unpack(id)))
                    .unzip(),
                None => (None, Some(row.value("id")?)),
            };
            let place = id.and_then(|id| places.get(&id.plain()));
            let region = match place.map(|(region, _)| region).or(listed_in) {
                Some(region) => region.clone(),
                None if selected.is_some() && found.is_none() => return Ok(()),
                None => match found {
                    Some(found) => regions[found.region].name.clone(),
                    None => region_of(&session.tenant.scheme, &row, position)?,
                },
            };
            if place.is_some() || listed_in.is_some() || !lists_outliers(&region) {
                let member = Member { key, position, cluster: place.map(|&(_, cluster)| cluster) };
                add(pictures.entry(region).or_default(), member, detail);
            }
            Ok(())
        };
        let mut names = json!(session.tenant.schema);
        names["property"] = of_members[0].properties().remove(0).into();
        names["region_property"] = json!(if let Scheme::Property(property) = &session.tenant.scheme {
            Some(property)
        } else {
            None
        });
        session
            .data
            .each(
                &built_in("runner/selection/members", names)?.query().with("tenant", &session.tenant.id),
                take,
            )
            .await?;
    }

    let id_column = selection::id_column(columns);
    let mut exported = Exported::new();
    for (region, mut picture) in pictures {
        let clustered = picture.clusters.iter_mut().map(|cluster| &mut cluster.points);
        for points in clustered.chain(picture.layers.iter_mut().map(|layer| &mut layer.points)) {
            points.sort_unstable_by_key(|position| position.map(f64::to_bits));
            points.dedup();
        }
        picture.id_column = Some(id_column);
        let table = Table::new(["key", id_column, "latitude", "longitude"]);
        exported.insert(region, Output { table, ..picture.into() });
    }
    for (key, (region, id)) in earlier.into_iter().flatten().filter(|_| detail == Detail::Rows) {
        let table = &mut exported.entry(region.clone()).or_default().table;
        table.push([packed::unpack(key), packed::unpack(id), Value::Null, Value::Null]);
    }
    Ok(exported)
}

fn add(picture: &mut Picture, member: Member, detail: Detail) {
    match (member.cluster, &mut picture.layers[..]) {
        (Some(cluster), _) => picture.clusters[cluster as usize].points.push(member.position),
        (None, [unassigned]) => {
            unassigned.count += 1;
            unassigned.points.push(member.position);
        }
        (None, _) => picture.layers.push(Layer::unassigned(1, vec![member.position])),
    }
    if detail == Detail::Rows {
        picture.members.get_or_insert_default().push(member);
    }
}
