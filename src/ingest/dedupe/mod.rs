//! Merges the nodes that share a key. The database is the only state, so running it again resumes.

mod batch;
mod log;
mod merge;
mod options;

use std::collections::BTreeMap;

use serde::Serialize;

use self::batch::{Batches, Done};
use self::log::Log;
pub use self::options::Options;
use super::compare::{self, Profile};
use super::duplicates::{self, Example, Group};
use super::label::Label;
use crate::cypher::Value;
use crate::db::indexes::Wanted;
use crate::db::{self, BatchQueue, Db};
use crate::error::Result;
use crate::progress;
use crate::project::limits;

#[derive(Default, Serialize)]
pub struct Report {
    pub label: String,
    pub keys: Vec<String>,
    pub applied: bool,
    pub exit_status: u8,
    /// Keys that several nodes had at the start.
    pub groups: usize,
    pub largest: Vec<Example>,
    /// Without `applied`, these three say what would happen.
    pub merged: usize,
    pub removed: usize,
    /// By property.
    pub conflicts: BTreeMap<String, Conflict>,
    pub relationships_moved: u64,
    /// Groups that were left, since they span tenants.
    pub across_tenants: usize,
    /// Groups that were left, since merging them would break another constraint.
    pub violations: usize,
    /// Keys that several nodes still have.
    pub remaining: usize,
    /// What keeps duplicates out, if the database lacks it and could now have it.
    pub constraint: Option<String>,
    /// The property that holds the label's tenants, if it has any.
    #[serde(skip)]
    pub tenant_property: Option<String>,
}

#[derive(Serialize)]
pub struct Conflict {
    /// How many values are discarded, and the first.
    pub values: usize,
    pub key: Value,
    pub kept: Value,
    pub discarded: Value,
}

pub async fn run(db: &Db, options: &Options) -> Result<Report> {
    limits::check_name(&options.label)?;
    let label = &Label::new(db, &options.label, options.tenant.as_ref()).await?;
    let profile = check_flags(label, options).await?;
    let (batches, bar) =
        (Batches { label, options, log: Log::open(options)? }, progress::spinner(&options.label));
    let groups = duplicates::find(label, &options.keys).await?;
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
        match if options.apply { batches.apply(batch).await } else { batches.preview(batch).await } {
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
    let wanted = Wanted::unique(&options.label, &Vec::from_iter(tenant.chain(&options.keys)));
    if report.remaining == 0
        && let [lacking] = &db.lacking(&[wanted]).await?[..]
    {
        report.constraint = Some(lacking.statement()?.text().into());
    }
    Ok(report)
}

async fn check_flags(label: &Label<'_>, options: &Options) -> Result<Profile> {
    // A mistyped name would pass for "no duplicates".
    for property in options.keys.iter().chain(&options.by) {
        compare::require_property(label, property).await?;
    }
    let profile = Profile::read(label.db, label.name, &options.configured).await?;
    compare::dedupe::key(
        &profile,
        &Vec::from_iter(options.keys.iter().map(String::as_str)),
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

fn divide(groups: &[Group], most: usize) -> Vec<&[Group]> {
    let mut nodes = groups.first().map_or(0, |group| group.nodes.len());
    let fits = |_: &Group, next: &Group| {
        let fits = nodes + next.nodes.len() <= most;
        nodes = next.nodes.len() + if fits { nodes } else { 0 };
        fits
    };
    groups.chunk_by(fits).collect()
}

impl Report {
    fn add(&mut self, done: Done) {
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
