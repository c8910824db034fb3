//! `gdsrun changes`, which reports the changes to clusters that the last run recorded.

use std::cmp::Reverse;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use super::global::Global;
use super::{connection, print, subject};
use crate::error::Result;
use crate::project::Region;
use crate::results::change::Change;
use crate::results::communities::Summary;
use crate::run::Session;
use crate::{jobs, text};

/// The most lines that a summary of changes takes, with its heading, so that it can be read at a glance.
pub const LINES: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The tenant whose cluster changes to show
    #[arg(long)]
    tenant: Option<String>,
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION")]
    regions: Vec<String>,
    /// Print every change, and not only the most important ones
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = Arc::new(global.project()?);
    let job = jobs::find(&project, jobs::DEFAULT_JOB)?;
    let tenant = subject::tenant_of(&project, &*job, args.tenant.as_deref())?;
    let connections = args.connection.open(&project)?;
    let session = Session::open(project, &connections, tenant, job).await?;
    let ledger = session.ledger().await?;
    let tenant = &session.tenant.name;
    let mut summaries = Summary::of_regions(&session.data, &ledger.key).await?;
    if !args.regions.is_empty() {
        let stored: Vec<_> = summaries.keys().cloned().collect();
        let chosen = Region::choose(session.regions(&stored).await?, &args.regions, tenant)?;
        summaries.retain(|name, _| chosen.iter().any(|region| region.name == *name));
    }
    for (region, _) in summaries.iter().filter(|(_, summary)| summary.unfinished.is_some()) {
        tracing::warn!(
            "{region}: the last write has not ended, so the database may hold only a part of this"
        );
    }

    let run_at =
        |summary: &Summary| summary.unchanged_at.clone().unwrap_or_else(|| summary.changed_at.clone());
    if global.json {
        let regions = summaries.iter().map(|(name, summary)| {
            let is_unchanged = summary.unchanged_at.is_some();
            let earlier =
                is_unchanged.then(|| json!({ "run_at": summary.changed_at, "changes": summary.changes }));
            json!({
                "name": name, "run_at": run_at(summary), "unchanged": is_unchanged,
                "changes": summary.last_changes(), "earlier": earlier,
            })
        });
        print::json(&json!({ "tenant": tenant, "regions": Vec::from_iter(regions) }));
        return Ok(ExitCode::SUCCESS);
    }

    let Some(last) = summaries.values().map(run_at).max() else {
        let tenant = text::shell_word(tenant);
        print::line(format!(
            "No changes are on record. `gdsrun run cluster --tenant {tenant}` records them."
        ));
        return Ok(ExitCode::SUCCESS);
    };
    let lines = if args.all { usize::MAX } else { LINES - 1 };
    let mut changes: Vec<_> = summaries.values().flat_map(Summary::last_changes).collect();
    // When a scheduler retries a run, the retry finds nothing to do. It must not hide the changes that the
    // first attempt found, so those are shown.
    if summaries.values().all(|summary| summary.unchanged_at.is_some()) {
        changes.extend(summaries.values().flat_map(|summary| &summary.changes));
        let before = summaries.values().map(|summary| &summary.changed_at).max().unwrap_or(&last);
        let news = text::plural(changes.len(), "change");
        print::line(format!(
            "The run of {last} found everything as it was. The run of {before} found {news}."
        ));
    } else {
        print::line(format!("The run of {last} found {}.", text::plural(changes.len(), "change")));
    }
    show(changes, lines, "--all");
    Ok(ExitCode::SUCCESS)
}

/// Prints the most important changes in at most `lines` lines. If some are left out, the last line refers the
/// user to `all`, the flag or command that lists every change.
pub fn show(mut changes: Vec<&Change>, lines: usize, all: &str) {
    changes.sort_by_key(|change| Reverse(change.importance()));
    let shown = if changes.len() > lines { lines - 1 } else { changes.len() };
    for change in &changes[..shown] {
        let place =
            change.position().map(|[longitude, latitude]| format!(", at {latitude:.4}, {longitude:.4}"));
        let line = format!("  {} {}{}", change.id, change.sentence(), place.unwrap_or_default());
        print::line(line.replace(char::is_control, "\u{fffd}"));
    }
    if shown < changes.len() {
        print::line(format!("  and {} smaller ones, which {all} lists", text::count(changes.len() - shown)));
    }
}
