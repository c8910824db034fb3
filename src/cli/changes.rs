//! `gdsrun changes`, which reports what the last run changed in a result, or the net change since an earlier one.

use std::cmp::Reverse;
use std::process::ExitCode;

use std::collections::BTreeMap;

use serde_json::json;

use super::global::Global;
use super::{connection, print, subject};
use crate::error::Result;
use crate::history::{When, net};
use crate::project::Region;
use crate::results::change::Change;
use crate::results::communities::Summary;
use crate::run::Session;
use crate::run::past::History;
use crate::{jobs, text};

/// The most lines that a summary of changes takes, with its heading, so that it can be read at a glance.
pub const LINES: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The job whose changes to show
    #[arg(long, default_value = jobs::DEFAULT_JOB)]
    job: String,
    /// Show the net change since this run, or since the end of this day [default: the run before the last]
    #[arg(long, value_name = "RUN_ID|DATE", value_parser = subject::when)]
    since: Option<When>,
    /// The tenant whose changes to show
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
    let (job, session) = subject::stored(global, &args.job, args.tenant.as_deref(), &args.connection).await?;
    if args.since.is_none() && job.abilities().has_outlines() {
        of_the_last_run(&args, &session, global).await?;
    } else {
        since(&args, &session, global).await?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Compares each region's result with an earlier one from the history.
async fn since(args: &Args, session: &Session, global: &Global) -> Result<()> {
    let history = History::read(session).await?;
    let regions = history.regions(&args.regions).await?;
    let mut earlier = match &args.since {
        Some(when) => history.at(when, &regions).await?,
        None => BTreeMap::new(),
    };
    let shapes = session.shapes();
    let most = if args.all { usize::MAX } else { LINES };
    let (mut reports, mut news) = (Vec::new(), Vec::new());
    for region in regions.iter().filter(|region| history.logs.contains_key(&region.name)) {
        let before = match earlier.remove(&region.name) {
            Some(before) => before,
            None => history.past(region, history.logs[&region.name].before_the_last()).await?,
        };
        let now = history.past(region, Some(0)).await?;
        let results = net::results(&shapes, &before.sheets, &now.sheets, most);
        let changes = net::news(&shapes, &before.sheets, &now.sheets);
        let [since, run_id] = [before, now].map(|past| past.entry.map(|entry| entry.about.run_id));
        if !global.json {
            print_net(&region.name, since.as_deref(), &results, changes.is_empty() || args.all);
        }
        reports.push(json!({ "name": region.name, "since": since, "run_id": run_id, "results": results, "changes": changes }));
        news.extend(changes);
    }
    if global.json {
        print::json(&json!({ "job": args.job, "tenant": session.tenant.name, "regions": reports }));
    } else if reports.is_empty() {
        print_nothing(session);
    } else {
        let noun = if session.job.abilities().has_outlines() { "delivery" } else { "member" };
        show(news.iter().collect(), noun, most, "--all");
    }
    Ok(())
}

fn print_net(region: &str, since: Option<&str>, results: &[net::Net], with_rows: bool) {
    let since = since.map_or("since it had no result".into(), |run| format!("since run {run}"));
    for net in results {
        let [added, removed, changed] = [net.added, net.removed, net.changed].map(text::count);
        print::plain(format!(
            "{region}, {}, {since}: {added} added, {removed} removed, {changed} changed.",
            net.result
        ));
        if !with_rows {
            continue;
        }
        for row in &net.rows {
            print::plain(format!(
                "  {}: from {} to {}",
                row.key,
                print::cut(&row.before),
                print::cut(&row.after)
            ));
        }
        let more = net.added + net.removed + net.changed - net.rows.len() as u64;
        if more > 0 {
            print::line(format!("  and {} more, which --all lists", text::count(more)));
        }
    }
}

fn print_nothing(session: &Session) {
    let [job, tenant] = [session.job.name(), &session.tenant.name].map(text::shell_word);
    print::line(format!("No changes are on record. `gdsrun run {job} --tenant {tenant}` records them."));
}

/// Reports the changes to clusters or zones that each region's last run has found.
async fn of_the_last_run(args: &Args, session: &Session, global: &Global) -> Result<()> {
    let ledger = session.ledger().await?;
    let tenant = &session.tenant.name;
    let entries = ledger.read(&session.data).await?;
    let summaries = ledger.summaries(&session.data).await?.into_iter();
    let mut summaries: BTreeMap<_, _> =
        summaries.filter_map(|(region, json)| Some((region, Summary::parse(&json)?))).collect();
    if !args.regions.is_empty() {
        let stored: Vec<_> = summaries.keys().cloned().collect();
        let chosen = Region::choose(session.regions(&stored).await?, &args.regions, tenant)?;
        summaries.retain(|name, _| chosen.iter().any(|region| region.name == *name));
    }
    for region in summaries.keys().filter(|region| entries.completed_at(region).is_none()) {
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
        return Ok(());
    }

    let Some(last) = summaries.values().map(run_at).max() else {
        print_nothing(session);
        return Ok(());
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
    show(changes, "delivery", lines, "--all");
    Ok(())
}

/// Prints the most important changes in at most `lines` lines. If some are left out, the last line refers the
/// user to `all`, the flag or command that lists every change. `noun` is what a member is called.
pub fn show(mut changes: Vec<&Change>, noun: &str, lines: usize, all: &str) {
    changes.sort_by_key(|change| Reverse(change.importance()));
    let shown = if changes.len() > lines { lines - 1 } else { changes.len() };
    for change in &changes[..shown] {
        let place =
            change.position().map(|[longitude, latitude]| format!(", at {latitude:.4}, {longitude:.4}"));
        print::plain(format!("  {} {}{}", change.id, change.sentence(noun), place.unwrap_or_default()));
    }
    if shown < changes.len() {
        print::line(format!("  and {} smaller ones, which {all} lists", text::count(changes.len() - shown)));
    }
}
