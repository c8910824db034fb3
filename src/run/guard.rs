//! Gathers what the guards need to know of a region, and acts on their objections.

use std::collections::HashSet;

use itertools::Itertools;

use super::context::Context;
use crate::error::{Error, Result};
use crate::history::{Head, Sheet};
use crate::publish::guard::{Regrouping, Removal, Shrinkage};
use crate::publish::ownership::Foreign;
use crate::results::packed;
use crate::results::{ChangeSet, Delta, Kind};
use crate::store::Whereabouts;

const IF_FOREIGN: &str = "if the application stores them, give the result another name; --force takes them over, \
                          and no restore brings them back";
const IF_SMALLER: &str = "look for a slip in the Cypher, a feed that has stopped, a wrong --as-of, or a changed \
                          setting; if the removal is meant, add --force";
const IF_REGROUPED: &str = "look for a feed that has changed positions, keys or weights; if the change is meant, add \
                            --force, or raise `max_changed` in gdsrun.toml";

/// Refuses a write to which a guard objects. A dry run only says that it would.
pub async fn enforce(context: &Context, set: &ChangeSet, head: &Head, foreign: &[Foreign]) -> Result<()> {
    let taking = foreign.iter().map(|foreign| (format!("overwrite or remove {foreign}"), IF_FOREIGN));
    let mut objections: Vec<_> = taking.collect();
    let removal = Removal::of(set.of_members());
    // Under new borders, a region's earlier results are no measure.
    if !context.run.is_repartitioned && !context.is_new_only() {
        let config = &context.run.session.project.config;
        let mut smaller = removal.objection(config.max_removed);
        for delta in set.of_members() {
            if smaller.is_none() && set.deltas.iter().any(|delta| delta.changes().next().is_some()) {
                smaller = shrinkage(context, delta, head).await?;
            }
        }
        let last_run = context.run.entries.last_run(&context.target.region.name);
        let is_same_recipe = last_run.is_some_and(|last| last.recipe == Some(context.recipe()));
        let regrouped = || Regrouping::of(set).find_map(|found| found.objection(config.max_changed));
        match smaller {
            Some(what) => objections.push((what, IF_SMALLER)),
            None if is_same_recipe => objections.extend(regrouped().map(|what| (what, IF_REGROUPED))),
            None => {}
        }
    }

    let what = objections.iter().map(|(what, _)| what).join(", and ");
    if objections.is_empty() {
        if removal.removed > 0 && removal.removed == removal.stored && is_emptied(set) {
            context.warn(format!("this removes {}", removal.counts()));
        }
    } else if context.run.request.force {
        context.warn(format!("--force allows this run to {what}"));
    } else if context.writes() {
        let hints: Vec<_> = objections.iter().map(|&(_, hint)| hint).dedup().collect();
        let causes = if hints.contains(&IF_SMALLER) { context.diagnose().await.causes } else { Vec::new() };
        let hint = causes.iter().map(String::as_str).chain(hints).join("; ");
        return Err(Error::failed(format!("nothing is written, since this run would {what}")).hint(hint));
    } else {
        context.warn(format!("without --force, a real run would refuse to {what}"));
    }
    Ok(())
}

fn is_emptied(set: &ChangeSet) -> bool {
    set.of_members().all(|delta| delta.items.iter().all(|item| !delta.is_result(item.after)))
}

/// Says what is wrong, if a result would shrink too much. Nodes that another region has now are no loss.
async fn shrinkage(context: &Context, delta: &Delta, head: &Head) -> Result<Option<String>> {
    let shrinkage = Shrinkage::of(delta, &head.sizes(&delta.shape.title()));
    let removal = Removal::of([delta]);
    if shrinkage.objection(0).is_none() || !delta.is_whole {
        return Ok(shrinkage.objection(0));
    }
    // A region retires when it has no node left. That is a loss only for the nodes that lie in no region.
    if context.partition().is_retired() {
        return Ok(shrinkage.objection(shrinkage.last.saturating_sub(removal.removed)));
    }
    let (now, _) = Sheet::of(delta);
    let lost = head.sheet(&delta.shape).differences(&now).filter(|row| row.after.is_none());
    let key = |name: &[u8]| match delta.shape.kind {
        Kind::Relationships { .. } => packed::unpack(name).into_items().into_iter().next().into(),
        _ => packed::unpack(name),
    };
    let keys: Vec<_> = lost.filter(|row| row.before != Some(packed::NULL)).map(|row| key(row.name)).collect();
    let found = context.partition().whereabouts(&delta.shape.nodes, &keys).await?;
    let elsewhere: HashSet<_> = found
        .iter()
        .filter(|(_, place)| *place == Whereabouts::Elsewhere)
        .map(|(key, _)| packed::pack(key))
        .collect();
    let taken_over = keys.iter().filter(|key| elsewhere.contains(&packed::pack(key))).count() as u64;
    Ok(shrinkage.objection(taken_over.max(removal.departed)))
}
