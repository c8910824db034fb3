//! `gdsrun build`. `gdsrun run` also uses this module when it runs a job for several tenants.

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Arc;

use itertools::Itertools;

use super::global::Global;
use super::{changes, connection, print, running};
use crate::build::{Build, BuildGraph, BuildReport, TaskOutcome, TaskReport};
use crate::cypher::Value;
use crate::error::Result;
use crate::output::metrics::Metrics;
use crate::review::{Case, CaseFilter, Cases, check};
use crate::run::tenants::Tenants;
use crate::run::{Connections, Shard, explain};
use crate::stop::Stop;
use crate::text;

/// The figures that a job's row in the table shows, each summed over the job's regions.
const FIGURES: [&str; 7] = ["points", "clusters", "zones", "unassigned", "snapped", "rows", "written"];

#[derive(clap::Args)]
pub struct Args {
    /// Build only these sources and jobs of [build]. +NAME adds all that NAME needs, and NAME+ all that needs
    /// NAME
    #[arg(value_name = "NAME")]
    selectors: Vec<String>,
    /// Divide the tenants into N shards, and build only shard I, counting from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Load the sources even if their files are unchanged
    #[arg(long)]
    reload: bool,
    #[command(flatten)]
    running: running::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let outcome = async {
        args.running.monitoring.check()?;
        let stop = args.running.time_limits.listen()?;
        let destinations = args.running.destinations()?;
        let project = Arc::new(global.project()?);
        let build = Build {
            graph: BuildGraph::of(&project)?.select(&args.selectors)?,
            project,
            tenants: args.running.tenants.chosen(),
            shard: args.shard,
            request: args.running.request(),
            reload: args.reload,
            destinations: &destinations,
            is_exclusive: true,
        };
        carry_out(&build, &args.running.options.connection, &stop).await
    };
    let share = args.shard.map(|shard| shard.to_string()).unwrap_or_default();
    finish(&args.running, global, &share, outcome.await)
}

/// Checks the build and then runs it. Everything that can be checked is checked first, so that a mistake in
/// the last job does not surface only after hours.
pub async fn carry_out(build: &Build<'_>, connection: &connection::Args, stop: &Stop) -> Result<BuildReport> {
    build.check()?;
    let cases = render(build)?;
    let findings = cases.iter().flat_map(|case| check::lint(&*case.job, &case.target, &case.steps));
    check::heed(check::distinct(findings.collect()))?;

    let connections =
        Connections::for_regions(connection.servers(&build.project)?, build.request.side_by_side());
    let explaining = async {
        let data = connections.databases.get(None).await?;
        let mut seen = HashSet::new();
        let of_the_user = cases.iter().flat_map(|case| &case.steps).filter(|step| step.is_users);
        // Only the user's steps that read the data are explained here. Each run explains its other steps
        // itself, since they may need another server or more privileges.
        for step in of_the_user.filter(|step| !step.declaration.on_gds && !step.declaration.writes) {
            if seen.insert(step.query.statement.text()) {
                explain(&data, step).await?;
            }
        }
        Ok(())
    };
    stop.guard(explaining).await?;
    let report = build.run(&connections, stop).await?;
    if let Some(reason) = stop.reason() {
        tracing::error!("{reason}");
    }
    Ok(report)
}

/// Renders every job of the build for the chosen tenants, and fails at the first template or settings error.
fn render(build: &Build) -> Result<Vec<Case>> {
    let tenants = match &build.tenants {
        Tenants::Named(names) if !names.is_empty() => {
            names.iter().map(|name| Some(name.as_str())).collect::<Vec<_>>()
        }
        _ => vec![None],
    };
    let mut cases = Vec::new();
    for job in build.graph.jobs() {
        let sets = build.sets_of(&job.name);
        for &tenant in &tenants {
            let filter = CaseFilter { job: Some(&job.name), tenant, regions: &[], sets: &sets };
            cases.extend(Cases::of(&build.project, filter).complete()?);
        }
    }
    Ok(cases)
}

/// Writes the report and the metrics, prints the outcome, and returns the exit status. `share` is the
/// metrics' label for the shard or regions that this process took.
pub fn finish(
    args: &running::Args,
    global: &Global,
    share: &str,
    outcome: Result<BuildReport>,
) -> Result<ExitCode> {
    let report = args.monitoring.write(outcome, |outcome| {
        let exit_status = outcome.map_or_else(|error| error.kind.exit_status(), |report| report.exit_status);
        let mut metrics = Metrics::new("build", &[("share", share)], exit_status);
        if let Ok(report) = outcome {
            report.add_to(&mut metrics, share);
        }
        metrics
    })?;
    if global.json {
        print::json(&report)
    } else {
        show(&report)
    }
    Ok(report.exit_status.into())
}

/// Prints a table of the build's tasks, followed by the changes that they found.
pub fn show(report: &BuildReport) {
    let row = |task: &TaskReport| {
        let tenant = task.tenant.clone().unwrap_or("-".into());
        vec![task.name.clone(), tenant, task.status().into(), format!("{:.1} s", task.seconds), summary(task)]
    };
    print::table(
        &["task", "tenant", "status", "time", "result"],
        &report.tasks.iter().map(row).collect::<Vec<_>>(),
    );
    let mut changed = Vec::new();
    for task in &report.tasks {
        if let TaskOutcome::Ran(run) = &task.outcome
            && run.job == crate::jobs::DEFAULT_JOB
        {
            let news: Vec<_> = run.regions.iter().flat_map(|region| &region.output.picture.changes).collect();
            if !news.is_empty() {
                changed.push(news);
            }
        }
    }
    match &changed[..] {
        [] => {}
        [news] => {
            print::line("What has changed:");
            changes::show(
                news.clone(),
                "delivery",
                changes::LINES - 1,
                if report.dry_run { "--json" } else { "`gdsrun changes --all`" },
            );
        }
        several => print::line(format!(
            "`gdsrun changes --tenant T` has news for {}.",
            text::plural(several.len(), "tenant")
        )),
    }
    if report.dry_run {
        print::line(
            "This was a dry run. The database is unchanged, so each task saw only what was stored before.",
        );
    }
}

/// Returns the text of a task's `result` column: its error, the reason for skipping it, or its main figures.
fn summary(task: &TaskReport) -> String {
    if let Some(error) = task.error() {
        return console::truncate_str(error.message.lines().next().unwrap_or_default(), 80, "…").into();
    }
    match &task.outcome {
        _ if task.is_unchanged() => "unchanged".into(),
        TaskOutcome::Skipped(cause) => format!("{cause} has not succeeded"),
        TaskOutcome::Loaded(load) => {
            let further = [("deleted", load.deleted), ("unchanged parts", load.unchanged_parts as u64)];
            let further = further
                .iter()
                .filter(|(_, count)| *count > 0)
                .map(|(what, count)| format!(", {what} {}", text::count(*count)));
            format!(
                "rows {}, created {}{}",
                text::count(load.rows),
                text::count(load.created),
                further.collect::<String>()
            )
        }
        TaskOutcome::Ran(run) => {
            let figures: Vec<_> = run.regions.iter().map(|region| region.figures.all()).collect();
            let sum = |name: &str| {
                let numbers = figures.iter().filter_map(|all| all.get(name).and_then(Value::as_number));
                numbers
                    .reduce(|sum, number| sum + number)
                    .map(|sum| format!("{name} {}", text::count(sum as u64)))
            };
            FIGURES.into_iter().filter_map(sum).join(", ")
        }
        _ => String::new(),
    }
}
