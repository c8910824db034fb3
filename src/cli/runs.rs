//! `gdsrun runs`, which lists the run records in the project's databases, and warns of unfinished writes.

use std::cmp::Reverse;
use std::process::ExitCode;

use itertools::{Itertools, MinMaxResult};
use serde_json::json;

use super::global::Global;
use super::{clean, connection, print};
use crate::coordination::record::{self, Filter, Record};
use crate::error::{Error, Result};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// Show the details of the run with this id, region by region
    #[arg(value_parser = clean::run_id)]
    id: Option<String>,
    /// Only this tenant
    #[arg(long)]
    tenant: Option<String>,
    /// Only this job
    #[arg(long)]
    job: Option<String>,
    /// How many runs to list from each database, newest first; live ones are always listed
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let filter = Filter {
        id: args.id.as_deref(),
        job: args.job.as_deref(),
        tenant: args.tenant.as_deref(),
        limit: args.limit,
    };
    let (mut runs, mut unfinished) = (Vec::new(), Vec::new());
    for db in args.connection.leaders(&global.project()?).await? {
        runs.extend(record::list(&db, &filter).await?);
        unfinished.extend(record::unfinished(&db).await?);
    }
    // A server lists a live run in each of its databases, but only one of them has the run's record. In the
    // others the run may look like a dry one, so sorting by `dry_run` keeps the recorded entry.
    runs.sort_by_key(|run| (run.run_id.clone(), run.dry_run));
    runs.dedup_by_key(|run| run.run_id.clone());
    runs.sort_by_key(|run| Reverse(run.started_at));
    unfinished.retain(|region| filter.admits(&region.job, &region.tenant, &region.run_id));
    if let Some(id) = filter.id
        && runs.is_empty()
    {
        return Err(Error::usage(format!("no run {id} is on record"))
            .hint("`gdsrun runs` lists them; a dry run leaves none"));
    }

    if global.json {
        print::json(&json!({ "runs": runs, "unfinished": unfinished }));
        return Ok(ExitCode::SUCCESS);
    }
    match &runs[..] {
        [] => print::line("No run is on record."),
        [run] if filter.id.is_some() => show_one(run),
        _ => show_all(&runs),
    }
    for region in unfinished {
        tracing::warn!("run {} left a write unfinished; `{}` finishes it", region.run_id, region.command());
    }
    Ok(ExitCode::SUCCESS)
}

fn show_all(runs: &[Record]) {
    let row = |run: &Record| {
        let regions = match &run.regions[..] {
            [] => "-".into(),
            [only] => only["name"].as_str().unwrap_or_default().into(),
            several => text::plural(several.len(), "region"),
        };
        vec![
            run.run_id.clone(),
            run.job.clone(),
            run.tenant.clone(),
            regions,
            format!("{}{}", run.status, if run.dry_run { " (dry)" } else { "" }),
            run.started_at.format("%F %T").to_string(),
            run.seconds.map_or("-".into(), |seconds| format!("{seconds:.1} s")),
            text::count(run.written),
        ]
    };
    let mut header = vec!["run", "job", "tenant", "regions", "status", "started (UTC)", "time", "written"];
    let mut rows: Vec<_> = runs.iter().map(row).collect();
    let regions = runs.iter().flat_map(|run| &run.regions);
    for score in
        regions.filter_map(|region| region["scores"].as_object()).flat_map(|scores| scores.keys()).unique()
    {
        header.push(score);
        rows.iter_mut().zip(runs).for_each(|(row, run)| row.push(range_of(score, run)));
    }
    print::table(&header, &rows);
}

/// A training's score, or the lowest and highest of the run's regions.
fn range_of(score: &str, run: &Record) -> String {
    match run.regions.iter().filter_map(|region| region["scores"][score].as_f64()).minmax() {
        MinMaxResult::NoElements => "-".into(),
        MinMaxResult::OneElement(only) => format!("{only:.3}"),
        MinMaxResult::MinMax(lowest, highest) => format!("{lowest:.3} to {highest:.3}"),
    }
}

fn show_one(run: &Record) {
    show_all(std::slice::from_ref(run));
    print::line(format_args!("\nThis is {}.", run.holder));
    for region in &run.regions {
        print::line(format_args!("\n{}", console::style(&region["name"]).bold()));
        let fields = region.as_object().into_iter().flatten();
        for (name, value) in
            fields.filter(|(name, value)| *name != "name" && !value.is_null() && **value != json!([]))
        {
            print::line(format_args!("  {name:<14} {value}"));
        }
    }
}
