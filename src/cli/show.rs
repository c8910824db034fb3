//! `gdsrun show`, which runs a job up to one step and prints or saves that step's rows.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use super::global::Global;
use super::{print, subject};
use crate::cypher::{Parameters, Value};
use crate::error::{Error, Result};
use crate::output::results::{Destination, Results};
use crate::project::Scheme;
use crate::project::manifest::step_name;
use crate::results::picture::Detail;
use crate::run::report::Report;
use crate::run::{Mode, Request, Show, execute};
use crate::text;

const USUAL_LIMIT: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: subject::Args,
    /// The step whose rows to show [default: the last step that only reads]
    #[arg(help_heading = None::<&str>)]
    step: Option<String>,
    /// How many rows to show or save [default: 20, or all with --output]
    #[arg(long, value_name = "N", help_heading = None::<&str>)]
    limit: Option<usize>,
    /// Save the rows as FILE.csv, FILE.jsonl or FILE.parquet, in place of printing them
    #[arg(short, long, value_name = "FILE", help_heading = None::<&str>)]
    output: Option<PathBuf>,
    #[command(flatten)]
    time_limits: subject::TimeLimits,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let stop = args.time_limits.listen()?;
    let destination = args.output.as_deref().map(Destination::by_extension).transpose()?;
    if destination.as_ref().is_some_and(|destination| destination.detail() != Detail::Rows) {
        return Err(Error::usage("`show` saves only rows").hint("end the name in .csv, .jsonl or .parquet"));
    }
    let limit = args.limit.unwrap_or(if destination.is_some() { usize::MAX } else { USUAL_LIMIT });
    let show = Some(Show { step: args.step.as_deref().map(|step| step_name(step).into()), limit });
    let request =
        Request { mode: Mode::Trial, wait: args.time_limits.wait(), show, ..args.subject.request() };
    let (job, session) = stop.guard(args.subject.open(global)).await?;
    let session = Arc::new(session);
    let mut report = execute(&job, &session, &request, &stop).await?;

    let total = total_rows(&report);
    let exit_status = report.exit_status;
    let mut results = Results::of_run(&session.tenant, &*job, &mut report);
    results.is_regional = !matches!(session.tenant.scheme, Scheme::Whole);
    results.keep_first(limit);
    if exit_status == 0
        && let Some(destination) = &destination
    {
        destination.write(&results)?;
    }
    let (columns, rows) = results.table();
    let rows = if destination.is_none() { Vec::from_iter(rows) } else { Vec::new() };
    if global.json {
        let rows: Vec<_> =
            rows.into_iter().map(|row| columns.iter().cloned().zip(row).collect::<Parameters>()).collect();
        print::json(&json!({ "exit_status": exit_status, "columns": columns, "total": total, "rows": rows }));
    } else if destination.is_none() && (exit_status == 0 || !rows.is_empty()) {
        print_rows(&columns, &rows, total);
    }
    Ok(exit_status.into())
}

/// Counts the rows that the step returned in all regions, including those beyond the limit.
fn total_rows(report: &Report) -> u64 {
    report.regions.iter().map(|region| region.output.table.total).sum()
}

fn print_rows(columns: &[String], rows: &[Vec<Value>], total: u64) {
    // A number here is more often an id or a score than a count, so it is shown as it is.
    let cell = |value: &Value| {
        if value.as_number().is_some() { value.to_string() } else { print::cell(Some(value)) }
    };
    if !columns.is_empty() {
        let header: Vec<_> = columns.iter().map(String::as_str).collect();
        print::table(&header, &rows.iter().map(|row| row.iter().map(cell).collect()).collect::<Vec<_>>());
    }
    if rows.len() as u64 == total {
        tracing::info!("{}", text::plural(total, "row"));
    } else {
        tracing::info!(
            "{} of {}; --limit or --output gives more",
            text::count(rows.len()),
            text::plural(total, "row")
        );
    }
}
