//! `gdsrun show`, which runs a job up to one step and prints or saves that step's rows.

use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::{rows, subject};
use crate::error::Result;
use crate::output::results::Results;
use crate::project::Scheme;
use crate::project::manifest::step_name;
use crate::run::{Mode, Request, Show, execute};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: subject::Args,
    /// The step whose rows to show [default: the last step that only reads]
    #[arg(help_heading = None::<&str>)]
    step: Option<String>,
    #[command(flatten)]
    rows: rows::Args,
    /// Put each node's key beside its id in a file or in JSON too, and not only in the printed table
    #[arg(long, help_heading = None::<&str>)]
    keys: bool,
    #[command(flatten)]
    time_limits: subject::TimeLimits,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let stop = args.time_limits.listen()?;
    args.rows.destination()?;
    let show = Some(Show {
        step: args.step.as_deref().map(|step| step_name(step).into()),
        limit: args.rows.limit(),
    });
    let request =
        Request { mode: Mode::Trial, wait: args.time_limits.wait(), show, ..args.subject.request() };
    let (job, session) = stop.guard(args.subject.open(global)).await?;
    let session = Arc::new(session);
    let mut report = execute(&job, &session, &request, &stop).await?;

    let mut results = Results::of_run(&session.tenant, &*job, &mut report);
    results.is_regional = !matches!(session.tenant.scheme, Scheme::Whole);
    if (args.keys || args.rows.are_for_people(global)) && stop.reason().is_none() {
        for (_, output) in &mut results.regions {
            stop.guard(session.add_keys(&mut output.table)).await?;
        }
    }
    args.rows.deliver(results, report.exit_status, global)?;
    Ok(report.exit_status.into())
}
