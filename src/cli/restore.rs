//! `gdsrun restore`, which puts a job's result back as it was after an earlier run.

use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::{connection, print, run, subject};
use crate::error::Result;
use crate::history::When;
use crate::project::Override;
use crate::run::{Mode, Request, execute};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// The job: cluster, zones, snap, or one of your own in queries/
    job: String,
    /// The tenant whose result to put back
    #[arg(long)]
    tenant: Option<String>,
    /// Go back to the result as it was after this run, or at the end of this day
    #[arg(long, value_name = "RUN_ID|DATE", value_parser = subject::when)]
    to: When,
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION")]
    regions: Vec<String>,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Override one of the job's settings, for an edited writing step that needs it
    #[arg(long = "set", value_name = "KEY=VALUE")]
    sets: Vec<Override>,
    /// Accept regions that differ from the last run's
    #[arg(long, conflicts_with = "regions")]
    repartition: bool,
    #[command(flatten)]
    time_limits: subject::TimeLimits,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let stop = args.time_limits.listen()?;
    let (job, session) =
        stop.guard(subject::stored(global, &args.job, args.tenant.as_deref(), &args.connection)).await?;
    let request = Request {
        mode: if args.dry_run { Mode::Dry } else { Mode::Write },
        regions: args.regions,
        sets: args.sets,
        wait: args.time_limits.wait(),
        repartition: args.repartition,
        restore: Some(args.to),
        ..Request::default()
    };
    let report = execute(&job, &Arc::new(session), &request, &stop).await?;
    if let Some(reason) = stop.reason().filter(|_| report.exit_status != 0) {
        tracing::error!("{reason}");
    }
    if global.json {
        print::json(&report);
        return Ok(report.exit_status.into());
    }
    run::print_regions(&report, request.columns().unwrap_or_default());
    let [job, tenant] = [&report.job, &report.tenant].map(|name| text::shell_word(name));
    if report.dry_run {
        print::line("This was a dry run; the database is unchanged.");
    } else if report.exit_status == 0 {
        print::line(format!(
            "This was run {}. `gdsrun history {job} --tenant {tenant}` lists it, and the results before it.",
            report.run_id
        ));
    }
    Ok(report.exit_status.into())
}
