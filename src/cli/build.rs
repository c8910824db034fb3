//! `gdsrun build`

use std::collections::HashSet;
use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::{changes, connection, print, running};
use crate::build::{Build, Graph, Outcome, Report, TaskReport};
use crate::cypher::Value;
use crate::error::Result;
use crate::output::metrics::Metrics;
use crate::review::{Case, Cases, Filter, check};
use crate::run::tenants::Tenants;
use crate::run::{Connections, Shard, explain};
use crate::stop::Stop;
use crate::text;

/// Of a job's figures, those that its line in the table sums up.
const FIGURES: [&str; 7] = ["points", "clusters", "zones", "unassigned", "snapped", "rows", "written"];

#[derive(clap::Args)]
pub struct Args {
    /// Only these sources and jobs of [build]. +NAME adds what it needs, and NAME+ what needs it
    #[arg(value_name = "NAME")]
    selectors: Vec<String>,
    /// Take only the Ith of N shares of the tenants, counting from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    running: running::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    args.running.monitoring.check()?;
    let outcome = async {
        let (stop, destinations) = (args.running.patience.listen()?, args.running.destinations()?);
        let project = Arc::new(global.project()?);
        let build = Build {
            graph: Graph::of(&project)?.select(&args.selectors)?,
            project,
            tenants: args.running.tenants.chosen(),
            shard: args.shard,
            request: args.running.request(),
            destinations: &destinations,
            is_exclusive: true,
        };
        carry_out(&build, &args.running.scope.connection, &stop).await
    };
    let share = args.shard.map(|shard| shard.to_string()).unwrap_or_default();
    finish(&args.running, global, &share, outcome.await)
}

/// Checks all that can be known beforehand, so that a slip in the last job does not show only after hours.
pub async fn carry_out(build: &Build<'_>, connection: &connection::Args, stop: &Stop) -> Result<Report> {
    build.check()?;
    let cases = render(build)?;
    let findings = cases.iter().flat_map(|case| check::lint(&*case.job, &case.target, &case.steps));
    check::distinct(findings.collect()).iter().for_each(|finding| tracing::warn!("{}", finding.error));

    let connections =
        Connections::for_regions(connection.servers(&build.project)?, build.request.side_by_side());
    let explaining = async {
        let (data, mut seen) = (connections.databases.get(None).await?, HashSet::new());
        let of_the_user = cases.iter().flat_map(|case| &case.steps).filter(|step| step.is_users);
        // A run explains its other steps itself, since they may need another server or more privileges.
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

fn render(build: &Build) -> Result<Vec<Case>> {
    let tenants = match &build.tenants {
        Tenants::Named(names) if !names.is_empty() => {
            Vec::from_iter(names.iter().map(|name| Some(name.as_str())))
        }
        _ => vec![None],
    };
    let mut cases = Vec::new();
    for job in build.graph.jobs() {
        let sets = build.sets_of(&job.name);
        for &tenant in &tenants {
            let filter = Filter { job: Some(&job.name), tenant, regions: &[], sets: &sets };
            cases.extend(Cases::of(&build.project, filter).complete()?);
        }
    }
    Ok(cases)
}

/// Writes the report and the metrics, prints the outcome, and gives the exit status.
pub fn finish(
    args: &running::Args,
    global: &Global,
    share: &str,
    outcome: Result<Report>,
) -> Result<ExitCode> {
    let exit_status =
        outcome.as_ref().map_or_else(|error| error.kind.exit_status(), |report| report.exit_status);
    let mut metrics = Metrics::new("build", &[("share", share)], exit_status);
    outcome.iter().for_each(|report| report.add_to(&mut metrics, share));
    args.monitoring.write(&outcome, &metrics);
    if global.json {
        print::json(&outcome?)
    } else {
        show(&outcome?)
    }
    Ok(exit_status.into())
}

pub fn show(report: &Report) {
    let row = |task: &TaskReport| {
        let tenant = task.tenant.clone().unwrap_or("-".into());
        vec![task.name.clone(), tenant, task.status().into(), format!("{:.1} s", task.seconds), summary(task)]
    };
    print::table(
        &["task", "tenant", "status", "time", "result"],
        &Vec::from_iter(report.tasks.iter().map(row)),
    );
    let mut changed = Vec::new();
    for task in &report.tasks {
        if let Outcome::Ran(run) = &task.outcome {
            let news = Vec::from_iter(run.regions.iter().flat_map(|region| &region.output.picture.changes));
            changed.extend((!news.is_empty()).then_some((&run.tenant, news)));
        }
    }
    match &changed[..] {
        [] => {}
        [(_, news)] => {
            print::line("What has changed:");
            changes::show(
                news.clone(),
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

fn summary(task: &TaskReport) -> String {
    if let Some(error) = task.error() {
        return console::truncate_str(error.message.lines().next().unwrap_or_default(), 80, "…").into();
    }
    match &task.outcome {
        _ if task.is_unchanged() => "unchanged".into(),
        Outcome::Skipped(cause) => format!("{cause} has not succeeded"),
        Outcome::Loaded(load) => {
            format!("rows {}, created {}", text::count(load.rows), text::count(load.created))
        }
        Outcome::Ran(run) => {
            let figures = Vec::from_iter(run.regions.iter().map(|region| region.figures.all()));
            let sum = |name: &str| {
                let numbers = figures.iter().filter_map(|all| all.get(name).and_then(Value::as_number));
                numbers
                    .reduce(|sum, number| sum + number)
                    .map(|sum| format!("{name} {}", text::count(sum as u64)))
            };
            Vec::from_iter(FIGURES.into_iter().filter_map(sum)).join(", ")
        }
        _ => String::new(),
    }
}
