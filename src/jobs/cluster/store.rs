//! What the database holds of a region's clusters, and the order in which that is changed.

use std::collections::HashSet;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;

use super::identity;
use crate::db::Row;
use crate::error::Result;
use crate::geo::Position;
use crate::project::templates::built_in;
use crate::project::{Query, Value};
use crate::run::picture::Cluster;
use crate::run::selection::Selection;
use crate::run::{Context, Lease, in_halves};
use crate::{progress, text};

const WRITERS: usize = 3;
const CLUSTERS_A_BATCH: usize = 1_000;

#[derive(Default, Deserialize)]
pub struct Stored {
    was_written: bool,
    pub next_id: i64,
    /// The result that an unfinished write was storing, and the numbers that it chose.
    pub pending_digest: Option<String>,
    pub pending_ids: Vec<i64>,
    /// Of the region's `Cluster` nodes.
    pub ids: Vec<String>,
}

/// A delivery that holds one of the region's ids, but was not selected.
pub struct Leaver {
    node: i64,
    key: Value,
    pub id: String,
}

/// All that a write changes.
#[derive(Default)]
pub struct Changes {
    pub digest: String,
    pub numbers: Vec<i64>,
    pub next_id: i64,
    /// Indices of a selected point, and of its new cluster.
    pub moves: Vec<(u32, Option<u32>)>,
    pub leavers: Vec<Leaver>,
    pub gone: Vec<String>,
}

fn own(context: &Context, name: &str, count: bool) -> Result<Query> {
    let mut variables = context.target.variables();
    variables.insert("count".into(), count.into());
    let query = built_in(&format!("runner/cluster/{name}"), variables)?.query();
    Ok(query
        .with_all(&context.target.provided())
        .with("key", context.region_key())
        .with("prefix", identity::prefix(&context.target.region.name)))
}

pub async fn read(context: &Context, selection: &Selection) -> Result<(Stored, Vec<Leaver>)> {
    if context.is_trial() {
        return Ok(Default::default());
    }
    let stored: Stored =
        context.data.read_as(&own(context, "stored", false)?).await?.pop().unwrap_or_default();
    let prefix = identity::prefix(&context.target.region.name);
    let holds = |point| selection.held(point).is_some_and(|id| id.starts_with(&prefix));
    let selected = selection.points.iter().filter(|point| holds(point)).count();
    let mut leavers = Vec::new();
    let may_have_leavers = stored.was_written || !stored.ids.is_empty() || selected > 0;
    // Counting is far cheaper than listing, and usually settles it.
    if may_have_leavers
        && context.data.read_one::<usize>(&own(context, "holders", true)?, "holders").await? != selected
    {
        let take = |row: Row| {
            let (node, id): (i64, String) = (row.get("node")?, row.get("cluster_id")?);
            let is_selected = selection.points.binary_search_by_key(&node, |point| point.node).is_ok();
            if !is_selected && identity::number(&id, &prefix).is_some() {
                leavers.push(Leaver { node, key: row.value("key")?, id });
            }
            Ok(())
        };
        context.data.each(&own(context, "holders", false)?, take).await?;
    }
    Ok((stored, leavers))
}

/// At every moment, each id that a delivery holds has its `Cluster` node.
pub async fn write(
    context: &Context,
    lease: &Lease,
    selection: &Selection,
    clusters: &[Cluster],
    changes: &Changes,
    batch_size: usize,
) -> Result<()> {
    let reserve = own(context, "reserve", false)?.with("next_id", changes.next_id);
    let pending =
        reserve.clone().with("digest", &changes.digest).with_list("ids", changes.numbers.iter().copied());
    context.step("clusters");
    lease.write(&context.data, &pending).await?;
    for batch in clusters.chunks(CLUSTERS_A_BATCH) {
        let query =
            |batch: &[Cluster]| context.query("clusters").with_list("clusters", batch.iter().map(properties));
        in_halves(batch, |batch| async move { lease.write(&context.data, &query(batch)).await }).await?;
    }

    context.step("write");
    let total = changes.moves.len() + changes.leavers.len();
    progress::count(&context.bar, total as u64);
    let moved = |batch: &[(u32, Option<u32>)]| {
        let points = || batch.iter().map(|&(point, _)| &selection.points[point as usize]);
        (context.query("write").with("previous", Value::Null))
            .with_list("nodes", points().map(|point| point.node))
            .with_list("keys", points().map(|point| &point.key))
            .with_list("cluster_ids", batch.iter().map(|(_, to)| to.map(|to| &clusters[to as usize].id)))
    };
    let left = |batch: &[Leaver]| {
        (context.query("write").with_list("previous", batch.iter().map(|leaver| &leaver.id)))
            .with_list("nodes", batch.iter().map(|leaver| leaver.node))
            .with_list("keys", batch.iter().map(|leaver| &leaver.key))
            .with_list("cluster_ids", batch.iter().map(|_| Value::Null))
    };
    let written = write_members(context, lease, &changes.moves, batch_size, &moved).await?;
    let cleared = write_members(context, lease, &changes.leavers, batch_size, &left).await?;
    context.note("written", written + cleared);
    if written < changes.moves.len() {
        let missed = text::plural(changes.moves.len() - written, "delivery");
        context.warn(format!(
            "{missed} not written: deleted since they were read, or not matched by write.cypher"
        ));
    }

    context.step("clusters");
    for batch in changes.gone.chunks(CLUSTERS_A_BATCH) {
        lease.write(&context.data, &own(context, "delete", false)?.with_list("ids", batch)).await?;
    }
    lease.write(&context.data, &reserve.with("digest", Value::Null).with("ids", Value::Null)).await.map(drop)
}

async fn write_members<T: Sync>(
    context: &Context,
    lease: &Lease,
    members: &[T],
    batch_size: usize,
    query: &(impl Fn(&[T]) -> Query + Sync),
) -> Result<usize> {
    let write = |start: usize| async move {
        let batch = &members[start..members.len().min(start + batch_size)];
        let outcomes =
            in_halves(batch, |batch| async move { lease.write(&context.data, &query(batch)).await }).await?;
        context.bar.inc(batch.len() as u64);
        outcomes.iter().map(|outcome| outcome.get::<usize>("written")).sum::<Result<usize>>()
    };
    let batches = stream::iter((0..members.len()).step_by(batch_size)).map(write).buffer_unordered(WRITERS);
    Ok(batches.try_collect::<Vec<_>>().await?.into_iter().sum())
}

fn properties(cluster: &Cluster) -> Value {
    let point = |&[longitude, latitude]: &Position| Value::Point { latitude, longitude };
    Value::map([
        ("id", (&cluster.id).into()),
        ("size", cluster.size.into()),
        ("centroid", point(&cluster.centroid)),
        ("outline", cluster.outline.iter().map(point).collect()),
    ])
}

impl Stored {
    /// The stored clusters that are not among `clusters`.
    pub fn gone(&self, clusters: &[Cluster]) -> Vec<String> {
        let present: HashSet<&str> = clusters.iter().map(|cluster| cluster.id.as_str()).collect();
        self.ids.iter().filter(|id| !present.contains(id.as_str())).cloned().collect()
    }
}
