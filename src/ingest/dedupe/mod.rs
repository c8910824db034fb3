//! The `dedupe` command, which merges the nodes that share a key. The database is its only state, so running
//! it again resumes.
//!
//! This file finds the groups of duplicates and divides them into batches. `batch` runs one batch in a
//! transaction, `merge` decides what becomes of each group's values, and `log` records the values that are
//! discarded.

mod batch;
mod log;
mod merge;
mod options;

use std::collections::BTreeMap;

use serde::Serialize;

use self::batch::{BatchMerger, BatchOutcome};
use self::log::Log;
pub use self::options::Options;
use super::compare::{self, Profile};
use super::duplicates::{self, DuplicateGroup, Example};
use super::label::Label;
use super::load::identifies_nothing;
use crate::cypher::Value;
use crate::db::indexes::Wanted;
use crate::db::{self, BatchQueue, Db};
use crate::error::{Error, Result};
use crate::progress;
use crate::project::limits;

/// What `dedupe` found and did. If `applied` is false, `merged`, `removed` and `conflicts` say what would
/// happen.
#[derive(Default, Serialize)]
pub struct Report {
    pub label: String,
    pub keys: Vec<String>,
    pub applied: bool,
    pub exit_status: u8,
    /// How many keys were shared by several nodes at the start.
    pub groups: usize,
    pub largest: Vec<Example>,
    /// How many groups were merged.
    pub merged: usize,
    /// How many nodes were deleted.
    pub removed: usize,
    /// The discarded values, by property.
    pub conflicts: BTreeMap<String, Conflict>,
    pub relationships_moved: u64,
    /// How many groups were left alone because they span tenants.
    pub across_tenants: usize,
    /// How many groups were left alone because merging them would break another constraint.
    pub violations: usize,
    /// How many keys are still shared by several nodes.
    pub remaining: usize,
    /// The statement that creates a constraint to keep duplicates out, if the database lacks it and could now
    /// have it.
    pub constraint: Option<String>,
    /// The property that holds the label's tenants, if it has any.
    #[serde(skip)]
    pub tenant_property: Option<String>,
}

/// The discarded values of one property. `key`, `kept` and `discarded` describe the first, as an example.
#[derive(Serialize)]
pub struct Conflict {
    /// How many values are discarded.
    pub values: usize,
    pub key: Value,
    pub kept: Value,
    pub discarded: Value,
}

/// Finds the duplicates and merges them, or without `options.apply` only reports what merging would do.
pub async fn run(db: &Db, options: &Options) -> Result<Report> {
    limits::check_name(&options.label)?;
    let label = &Label::new(db, &options.label, options.tenant.as_ref()).await?;
    let profile = check_flags(label, options).await?;
    let merger = BatchMerger { label, options, log: Log::open(options)? };
    let bar = progress::spinner(&options.label);
    let groups = duplicates::find(label, &options.keys).await?;
    if options.apply && !options.trust_keys {
        check_keys(&groups)?;
    }
    let mut report = Report {
        label: options.label.clone(),
        keys: options.keys.clone(),
        applied: options.apply,
        groups: groups.len(),
        largest: duplicates::examples(&groups),
        remaining: groups.len(),
        tenant_property: profile.tenant.clone(),
        ..Report::default()
    };
    progress::count(&bar, groups.len() as u64);
    let mut queue = BatchQueue::last_first(divide(&groups, options.batch_size));
    while let Some(batch) = queue.current() {
        let outcome = if options.apply { merger.apply(batch).await } else { merger.preview(batch).await };
        match outcome {
            Ok(done) => report.add(done),
            Err(error) if batch.len() > 1 && (db::is_violation(&error) || db::is_out_of_memory(&error)) => {
                queue.bisect();
                continue;
            }
            Err(error) if db::is_violation(&error) => {
                tracing::error!("{} is not merged: {}", batch[0].key, error.message);
                report.violations += 1;
            }
            Err(error) => return Err(error),
        }
        queue.advance();
        bar.inc(batch.len() as u64);
    }
    if options.apply {
        report.remaining = duplicates::find(label, &options.keys).await?.len();
    }
    report.exit_status = (report.remaining > 0).into();
    // A constraint without the tenant would forbid two tenants to share a key.
    let tenant = options.tenant.as_ref().map(|tenant| &tenant.property).or(profile.tenant.as_ref());
    let tenant =
        tenant.into_iter().filter(|tenant| !options.across_tenants && !options.keys.contains(tenant));
    let wanted = Wanted::unique(&options.label, &tenant.chain(&options.keys).collect::<Vec<_>>());
    if report.remaining == 0
        && let [lacking] = &db.lacking(&[wanted]).await?[..]
    {
        report.constraint = Some(lacking.statement()?.text().into());
    }
    Ok(report)
}

/// Refuses flags that do not fit the stored nodes, and warns of flags that have no effect.
async fn check_flags(label: &Label<'_>, options: &Options) -> Result<Profile> {
    // A mistyped name would pass for "no duplicates".
    for property in options.keys.iter().chain(&options.by) {
        compare::require_property(label, property).await?;
    }
    let profile = Profile::read(label.db, label.name, &options.configured).await?;
    compare::dedupe::key(
        &profile,
        &options.keys.iter().map(String::as_str).collect::<Vec<_>>(),
        &options.configured,
    )?;
    if options.across_tenants && profile.tenant.as_ref().is_none_or(|tenant| options.keys.contains(tenant)) {
        tracing::warn!(
            "--across-tenants has no effect, since the label has no tenants or the tenant is a --key"
        );
    }
    if let Some(by) = options.by.as_ref().filter(|by| options.keys.contains(by)) {
        tracing::warn!("--by has no effect, since duplicates all have the same `{by}`");
    }
    Ok(profile)
}

/// Refuses to merge nodes that share only a placeholder, such as an empty text or `N/A`.
fn check_keys(groups: &[DuplicateGroup]) -> Result<()> {
    let is_placeholder = |part: &Value| matches!(part, Value::Text(text) if identifies_nothing(text));
    let Some(group) = groups.iter().find(|group| group.key.clone().into_items().iter().any(is_placeholder))
    else {
        return Ok(());
    };
    Err(Error::usage(format!(
        "{} nodes share the key {}, which looks like a missing or rounded value; nothing was merged",
        group.nodes.len(),
        group.key
    ))
    .hint("correct or remove that property on them; if they are duplicates, pass --trust-keys"))
}

/// Divides the groups into batches of at most `most` nodes. A larger group is a batch of its own.
fn divide(groups: &[DuplicateGroup], most: usize) -> Vec<&[DuplicateGroup]> {
    let mut nodes = groups.first().map_or(0, |group| group.nodes.len());
    let fits = |_: &DuplicateGroup, next: &DuplicateGroup| {
        let fits = nodes + next.nodes.len() <= most;
        nodes = next.nodes.len() + if fits { nodes } else { 0 };
        fits
    };
    groups.chunk_by(fits).collect()
}

impl Report {
    fn add(&mut self, done: BatchOutcome) {
        self.across_tenants += done.refused.len();
        self.relationships_moved += done.relationships;
        for merge in done.merges {
            self.merged += 1;
            self.removed += merge.losers.len();
            for lost in merge.discarded {
                let first =
                    || Conflict { values: 0, key: merge.key.clone(), kept: lost.kept, discarded: lost.value };
                self.conflicts.entry(lost.property).or_insert_with(first).values += 1;
            }
        }
    }
}
