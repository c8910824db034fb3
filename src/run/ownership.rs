//! Has a change set checked against what its job has written before, so that it leaves others' values alone.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::task::block_in_place;

use super::context::Context;
use crate::error::Result;
use crate::history::{Head, Recall};
use crate::publish::ownership::{Foreign, Record};
use crate::results::{ChangeSet, Delta, packed};
use crate::store::{Among, NODES_A_QUERY, Stored};

/// Takes out of a change set whatever is another's and can stay. Returns what is another's and is in the way.
pub async fn settle(
    context: &Context,
    set: &mut ChangeSet,
    head: &Head,
    is_restore: bool,
) -> Result<Vec<Foreign>> {
    let run = &context.run;
    for delta in set.deltas.iter_mut().filter(|delta| delta.shape.is_groups()) {
        find_namesakes(context, delta).await?;
    }
    let unrecorded = run.entries.regions.iter().filter(|region| region.format == 1);
    let record = Record {
        head,
        claims: run.entries.last_run(&context.target.region.name).map_or(&[], |last| &last.claims),
        claims_without_history: unrecorded.flat_map(|region| &region.last_run.claims).collect(),
        regions: run.entries.region_names(),
        is_restore,
        clears_orphans: context.scope.owner().scope == 0,
    };
    let doubts = block_in_place(|| record.doubts(set));
    let recall = if doubts.iter().all(Vec::is_empty) {
        Arc::default()
    } else {
        context.once_a_run(Recall::read(&context.data, &run.ledger)).await?
    };
    Ok(block_in_place(|| record.settle(set, doubts, &recall)))
}

/// Gives each new group the node that has its id already, if there is one.
async fn find_namesakes(context: &Context, delta: &mut Delta) -> Result<()> {
    let new = delta.items.iter().filter(|item| item.before.is_none());
    let ids: Vec<_> = new.map(|item| delta.value(item.name)).collect();
    let mut nodes = HashMap::new();
    for ids in ids.chunks(NODES_A_QUERY) {
        let take = |found: Stored| nodes.extend([(packed::pack(&found.name), found.node)]);
        context.partition().read(&delta.shape, Among::Keys(ids), take).await?;
    }
    for place in 0..delta.items.len() {
        if let Some(&node) = nodes.get(delta.bytes(delta.items[place].name)) {
            delta.items[place].node = node;
        }
    }
    Ok(())
}
