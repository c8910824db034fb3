//! Updates a region's stored communities, in an order that is safe at every moment and beside other regions'
//! runs.

use super::store::{Holders, Store};
use super::stored::Leaver;
use super::summary::Summary;
use super::update::Update;
use crate::cypher::templates::runner;
use crate::cypher::{Query, Value};
use crate::error::{Error, Result};
use crate::results::writer::Writer;
use crate::{progress, text};

const COMMUNITIES_A_BATCH: usize = 1_000;
/// A batch of this many nodes is an error if none is written. An edited write may skip a few nodes on
/// purpose, but hardly so many in a row.
const MANY_NODES: u64 = 100;

/// Which nodes a write is working on: the communities' own, or their members.
pub enum Phase {
    Communities,
    Members,
}

/// The summaries that the next run finds: `during` if this write breaks off, and `after` if it completes.
pub struct Summaries {
    pub during: Summary,
    pub after: Summary,
}

/// How many nodes a write has matched, of the holders and of the leavers.
pub struct Written {
    pub holders: u64,
    pub leavers: u64,
}

/// One node whose id is to change.
struct IdChange<'a> {
    node: i64,
    key: &'a Value,
    from: Option<&'a str>,
    to: Option<&'a str>,
}

/// Writes the community nodes, then the members' ids, and last the deletions. At every moment, each id that a
/// node holds therefore has its community node.
///
/// `describe` gives the statements that write the nodes of some groups. It is called only if they have a label.
pub async fn write(
    writer: Writer<'_>,
    store: &Store,
    holders: &impl Holders,
    update: &Update,
    summaries: Option<&Summaries>,
    describe: impl Fn(&[usize]) -> Vec<Query> + Sync,
    announce: impl Fn(Phase),
) -> Result<Written> {
    let Writer { db, lease, .. } = writer;
    let reserve = store.query("reserve")?.with("next_id", update.next_id);
    let one_lane = Writer { batch_size: COMMUNITIES_A_BATCH, lanes: 1, ..writer };
    announce(Phase::Communities);
    let pending = reserve.with("digest", &update.digest).with_list("ids", update.numbers.iter().copied());
    lease.write(db, &pending.with("summary", summaries.map(|both| both.during.json()))).await?;
    if store.label.is_some() {
        let groups: Vec<_> = (0..update.ids.len()).collect();
        let describe = &describe;
        let write_nodes = |groups| async move {
            let mut batch = lease.begin(db).await?;
            for query in describe(groups) {
                batch.run(&query).await?;
            }
            batch.commit(0).await?;
            Result::<u64>::Ok(0)
        };
        one_lane.each_batch(&groups, write_nodes).await?;
    }

    announce(Phase::Members);
    progress::count(writer.bar, (update.moves.len() + update.leavers.len()) as u64);
    let moved = |&(place, to): &(u32, Option<u32>)| {
        let holder = holders.at(place as usize);
        let to = to.map(|to| update.ids[to as usize].as_str());
        IdChange { node: holder.node, key: holder.key, from: holders.held(place as usize), to }
    };
    let written = Written {
        holders: writer
            .each_batch(&update.moves, |batch| {
                write_batch(writer, store, batch.iter().map(moved).collect(), false)
            })
            .await?,
        leavers: writer
            .each_batch(&update.leavers, |batch| {
                write_batch(writer, store, batch.iter().map(left).collect(), true)
            })
            .await?,
    };

    announce(Phase::Communities);
    if !update.gone.is_empty() {
        let deleting = store.query("delete")?;
        one_lane.write(&update.gone, |batch| deleting.clone().with_list("ids", batch)).await?;
    }
    finish(writer, store, update, summaries.map(|both| &both.after)).await?;
    Ok(written)
}

/// Records that no write is pending. If the result has not changed, nothing else needs to be stored.
pub async fn finish(
    writer: Writer<'_>,
    store: &Store,
    update: &Update,
    summary: Option<&Summary>,
) -> Result<()> {
    let finishing = (store.query("reserve")?.with("next_id", update.next_id))
        .with("digest", Value::Null)
        .with("ids", Value::Null)
        .with("summary", summary.map(Summary::json));
    writer.lease.write(writer.db, &finishing).await?;
    Ok(())
}

fn left(leaver: &Leaver) -> IdChange<'_> {
    IdChange { node: leaver.node, key: &leaver.key, from: Some(&leaver.id), to: None }
}

async fn write_batch(
    writer: Writer<'_>,
    store: &Store,
    mut changes: Vec<IdChange<'_>>,
    are_leavers: bool,
) -> Result<u64> {
    let mut batch = writer.lease.begin(writer.db).await?;
    let nodes = |changes: &[IdChange]| changes.iter().map(|change| change.node).collect::<Value>();
    let held = |changes: &[IdChange]| changes.iter().map(|change| change.from).collect::<Value>();

    // Another region's run may have given one of these nodes its own id since they were read.
    if are_leavers || store.partition.is_one_of_several() && store.is_in_the_property() {
        batch.run(&runner("lock_nodes").with("nodes", nodes(&changes))).await?;
        let asking = store.query("taken")?.with("nodes", nodes(&changes)).with("held", held(&changes));
        let mut taken: Vec<i64> = batch.run(&asking).await?.get("taken")?;
        if !are_leavers && !taken.is_empty() {
            return Err(batch.abandon(overtaken()).await);
        }
        taken.sort_unstable();
        changes.retain(|change| taken.binary_search(&change.node).is_err());
    }

    let writing = (store.write.clone().with("previous", are_leavers.then(|| held(&changes))))
        .with("nodes", nodes(&changes))
        .with_list("keys", changes.iter().map(|change| change.key))
        .with_list(store.ids_parameter, changes.iter().map(|change| change.to));
    let written: u64 = batch.run(&writing).await?.get("written")?;
    if written == 0 && !are_leavers {
        let present: u64 =
            batch.run(&runner("count_nodes").with("nodes", nodes(&changes))).await?.get("nodes")?;
        let is_the_selections_fault = !store.is_write_edited && store.edited_selection.is_some();
        if present >= MANY_NODES || present > 0 && is_the_selections_fault {
            return Err(batch.abandon(unmatched(&writing, present)).await);
        }
    }
    batch.commit(written).await?;
    Ok(written)
}

/// The error for nodes that another region's run has taken. Nobody can tell which of the two runs has read
/// the newer data, so the one that notices gives way.
fn overtaken() -> Error {
    Error::later("another region's run has taken some of these nodes since this one read them")
        .hint("run this region again; if this recurs, the selection gives one node to two regions")
}

fn unmatched(writing: &Query, present: u64) -> Error {
    Error::failed(format!(
        "{} matches none of a batch of {}",
        writing.statement.file(),
        text::plural(present, "node")
    ))
    .hint("it must test the same label, tenant and key that select.cypher returns")
}
