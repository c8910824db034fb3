//! Changes a region's stored clusters, in an order that is safe at every moment and beside other regions' runs.

use futures_util::{StreamExt, TryStreamExt, stream};

use super::stored::{self, Leaver};
use crate::coordination::Lease;
use crate::cypher::templates::runner;
use crate::cypher::{Query, Value};
use crate::db::{self, in_halves};
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::project::Scheme;
use crate::results::picture::Cluster;
use crate::run::Context;
use crate::run::selection::Selection;
use crate::{progress, text};

const WRITERS: usize = 3;
const CLUSTERS_A_BATCH: usize = 1_000;
/// An edited write may pass over a few deliveries on purpose, but hardly over so many in a row.
const MANY_DELIVERIES: u64 = 100;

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

/// One delivery whose id is to change.
#[derive(Clone, Copy)]
struct Change<'a> {
    node: i64,
    key: &'a Value,
    from: Option<&'a str>,
    to: Option<&'a str>,
}

/// Writes batches of deliveries that the region has selected, or of its leavers.
#[derive(Clone, Copy)]
struct Members<'a> {
    context: &'a Context,
    lease: &'a Lease,
    batch_size: usize,
    are_leavers: bool,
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
    let reserve = stored::query(context, "reserve", false)?.with("next_id", changes.next_id);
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
    progress::count(&context.bar, (changes.moves.len() + changes.leavers.len()) as u64);
    let moved = |at: usize| {
        let (point, to) = changes.moves[at];
        let point = &selection.points[point as usize];
        let to = to.map(|to| clusters[to as usize].id.as_str());
        Change { node: point.node, key: &point.key, from: selection.held(point), to }
    };
    let left = |at: usize| {
        let leaver = &changes.leavers[at];
        Change { node: leaver.node, key: &leaver.key, from: Some(&leaver.id), to: None }
    };
    let members = Members { context, lease, batch_size, are_leavers: false };
    let written = members.write(changes.moves.len(), &moved).await?;
    let cleared = Members { are_leavers: true, ..members }.write(changes.leavers.len(), &left).await?;
    context.note("written", written + cleared);
    if written < changes.moves.len() as u64 {
        let missed = text::plural(changes.moves.len() as u64 - written, "delivery");
        context.warn(format!(
            "{missed} not written: deleted since they were read, or not matched by write.cypher"
        ));
    }

    context.step("clusters");
    for batch in changes.gone.chunks(CLUSTERS_A_BATCH) {
        lease.write(&context.data, &stored::query(context, "delete", false)?.with_list("ids", batch)).await?;
    }
    lease.write(&context.data, &reserve.with("digest", Value::Null).with("ids", Value::Null)).await.map(drop)
}

impl<'a> Members<'a> {
    /// Writes the changes numbered from 0 to `count`, and counts those that write.cypher has matched.
    async fn write(self, count: usize, change: &(impl Fn(usize) -> Change<'a> + Sync)) -> Result<u64> {
        let write = |start: usize| async move {
            let batch = Vec::from_iter((start..count.min(start + self.batch_size)).map(change));
            let written = in_halves(&batch, |batch| db::retrying(move || self.write_batch(batch))).await?;
            self.context.bar.inc(batch.len() as u64);
            Result::<u64>::Ok(written.into_iter().sum())
        };
        let batches = stream::iter((0..count).step_by(self.batch_size)).map(write).buffer_unordered(WRITERS);
        Ok(batches.try_collect::<Vec<_>>().await?.into_iter().sum())
    }

    async fn write_batch(self, changes: &[Change<'a>]) -> Result<u64> {
        let (context, mut changes) = (self.context, changes.to_vec());
        let mut batch = self.lease.begin(&context.data).await?;

        // Another region's run may have given one of these deliveries its own id since they were read.
        let is_divided = !matches!(context.target.tenant.scheme, Scheme::Whole);
        if self.are_leavers || is_divided && stored::is_in_the_property(context) {
            let nodes = || changes.iter().map(|change| change.node);
            batch.run(&runner("lock_nodes").with_list("nodes", nodes())).await?;
            let asking = stored::query(context, "taken", false)?
                .with_list("nodes", nodes())
                .with_list("held", changes.iter().map(|change| change.from));
            let mut taken: Vec<usize> = batch.run(&asking).await?.get("taken")?;
            if !self.are_leavers && !taken.is_empty() {
                return Err(batch.abandon(overtaken()).await);
            }
            taken.sort_unstable();
            let mut index = 0..;
            changes.retain(|_| index.next().is_some_and(|at| taken.binary_search(&at).is_err()));
        }

        let writing = self.query(&changes);
        let written: u64 = batch.run(&writing).await?.get("written")?;
        if written == 0 && !self.are_leavers {
            let counting = runner("count_nodes").with_list("nodes", changes.iter().map(|change| change.node));
            let present: u64 = batch.run(&counting).await?.get("nodes")?;
            let is_edited = !context.is_built_in("write");
            if present >= MANY_DELIVERIES || !is_edited && present > 0 && !context.is_built_in("select") {
                return Err(batch.abandon(unmatched(&writing, present)).await);
            }
        }
        batch.commit(written).await?;
        Ok(written)
    }

    fn query(&self, changes: &[Change]) -> Query {
        let previous = self.are_leavers.then(|| Value::from_iter(changes.iter().map(|change| change.from)));
        (self.context.query("write").with("previous", previous))
            .with_list("nodes", changes.iter().map(|change| change.node))
            .with_list("keys", changes.iter().map(|change| change.key))
            .with_list("cluster_ids", changes.iter().map(|change| change.to))
    }
}

/// Which of the two runs has read the newer data cannot be told, so the one that notices gives way.
fn overtaken() -> Error {
    Error::later("another region's run has taken some of these deliveries since this one read them")
        .hint("run this region again; if this recurs, select.cypher gives one delivery to two regions")
}

fn unmatched(writing: &Query, present: u64) -> Error {
    let deliveries = text::plural(present, "delivery");
    Error::failed(format!("{} matches none of a batch of {deliveries}", writing.statement.file()))
        .hint("it must test the same label, tenant and key that select.cypher returns")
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
