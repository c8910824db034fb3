//! Merges the nodes that share a key. The database is the only state, so running it again resumes.

mod batch;
mod log;
mod merge;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use self::batch::{Batches, Done};
use self::log::Log;
use super::duplicates::{self, Example, Group};
use super::label::{Label, Tenant};
use crate::db::indexes::Wanted;
use crate::db::{self, Db};
use crate::error::{Error, Result};
use crate::project::Value;
use crate::{progress, text};

pub struct Options {
    pub label: String,
    pub keys: Vec<String>,
    pub tenant: Option<Tenant>,
    /// The tenant property, unless groups may span tenants.
    pub apart_by: Option<String>,
    /// The survivor has this property's lowest value, or with `newest` its highest.
    pub by: Option<String>,
    pub newest: bool,
    pub apply: bool,
    /// Nodes in a transaction. A larger group has one of its own.
    pub batch_size: usize,
    pub log: Option<PathBuf>,
}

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
    let label = &Label::new(db, &options.label, options.tenant.as_ref()).await?;
    let (batches, bar) =
        (Batches { label, options, log: Log::open(options)? }, progress::spinner(&options.label));
    refuse_mistyped(label, options).await?;
    let groups = duplicates::find(label, &options.keys).await?;
    let mut report = Report {
        label: options.label.clone(),
        keys: options.keys.clone(),
        applied: options.apply,
        groups: groups.len(),
        largest: duplicates::examples(&groups),
        remaining: groups.len(),
        ..Report::default()
    };
    progress::count(&bar, groups.len() as u64);
    let mut waiting = divide(&groups, options.batch_size);
    while let Some(batch) = waiting.pop() {
        match if options.apply { batches.apply(batch).await } else { batches.preview(batch).await } {
            Ok(done) => report.add(done),
            Err(error) if batch.len() > 1 && (db::is_violation(&error) || db::is_out_of_memory(&error)) => {
                waiting.extend(batch.chunks(batch.len().div_ceil(2)));
                continue;
            }
            Err(error) if db::is_violation(&error) => {
                tracing::error!("{} is not merged: {}", batch[0].key, error.message);
                report.violations += 1;
            }
            Err(error) => return Err(error),
        }
        bar.inc(batch.len() as u64);
    }
    if options.apply {
        report.remaining = duplicates::find(label, &options.keys).await?.len();
    }
    report.exit_status = (report.remaining > 0).into();
    let tenant =
        options.tenant.iter().map(|tenant| &tenant.property).filter(|tenant| !options.keys.contains(tenant));
    let wanted = Wanted::unique(&options.label, &Vec::from_iter(tenant.chain(&options.keys)));
    if report.remaining == 0
        && let [lacking] = &db.lacking(&[wanted]).await?[..]
    {
        report.constraint = Some(lacking.statement()?.text().into());
    }
    Ok(report)
}

/// A mistyped name would pass for "no duplicates".
async fn refuse_mistyped(label: &Label<'_>, options: &Options) -> Result<()> {
    for property in options.keys.iter().chain(&options.by) {
        if label.sample(property, 1).await?.is_empty() {
            let whose = if label.tenant.is_some() { " of this tenant" } else { "" };
            return Err(Error::usage(format!(
                "no {} node{whose} has the property {}",
                text::shown(label.name),
                text::shown(property)
            ))
            .hint("check the spelling and the capitals of --label, --key, --by and --tenant"));
        }
    }
    Ok(())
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
