//! `gdsrun run`, which runs one job. For several tenants, it runs as a build that has only this job.

use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::{build, changes, print, running};
use crate::build::{Build, BuildGraph};
use crate::error::{Error, Result};
use crate::output::metrics::Metrics;
use crate::output::results::Destinations;
use crate::project::Project;
use crate::run::report::{RegionReport, Report};
use crate::run::tenants::Tenants;
use crate::run::{Job, Request, Shard, execute};
use crate::{jobs, text};

#[derive(clap::Args)]
pub struct Args {
    /// The job: cluster, zones, snap, or one of your own in queries/
    job: String,
    /// Divide the regions into N shards, and run only shard I, counting from 0
    #[arg(long, value_name = "I/N", conflicts_with = "regions")]
    shard: Option<Shard>,
    /// Only give each node without a result the stored cluster or zone in which it lies, if that has room; needs no GDS
    #[arg(long, conflicts_with_all = ["output", "map", "recompute", "repartition"])]
    new_only: bool,
    #[command(flatten)]
    running: running::Args,
}

impl Args {
    fn request(&self) -> Request {
        Request { shard: self.shard, is_new_only: self.new_only, ..self.running.request() }
    }
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let share = args.shard.map_or_else(|| args.running.options.regions.join(","), |shard| shard.to_string());
    let tenant = match args.running.tenants.chosen() {
        Tenants::Named(names) if names.len() < 2 => names.into_iter().next(),
        _ => return build::finish(&args.running, global, &share, for_several(&args, global).await),
    };
    let (outcome, job) = match for_one(&args, tenant.as_deref(), global).await {
        Ok((report, job)) => (Ok(report), Some(job)),
        Err(error) => (Err(error), None),
    };

    // Prometheus reserves the label `job`, so this one is called `job_name`.
    let labels = [
        ("job_name", args.job.as_str()),
        ("tenant", tenant.as_deref().unwrap_or_default()),
        ("share", &share),
    ];
    let report = args.running.monitoring.write(outcome, |outcome| {
        let exit_status = outcome.map_or_else(|error| error.kind.exit_status(), |report| report.exit_status);
        let mut metrics = Metrics::new("run", &labels, exit_status);
        if let Ok(report) = outcome {
            metrics.add_run(report);
        }
        metrics
    })?;
    match job {
        Some(job) if !global.json => {
            let usual = RegionReport::columns(report.regions.iter(), job.columns(), &*job);
            print_regions(&report, args.request().columns().unwrap_or(&usual));
            show_news(&report);
        }
        _ => print::json(&report),
    }
    Ok(report.exit_status.into())
}

/// Opens the project, and checks that the job can produce the output files that the flags ask for.
fn open(args: &Args, global: &Global) -> Result<(Arc<Project>, Destinations)> {
    args.running.monitoring.check()?;
    let destinations = args.running.destinations()?;
    let project = global.project()?;
    let job = jobs::find(&project, &args.job)?;
    destinations.0.iter().try_for_each(|destination| destination.check_for(&*job))?;
    if args.running.request().explain && !job.abilities().can_explain {
        return Err(Error::usage(format!("the {} job cannot explain its rows", job.name()))
            .hint("leave out --explain"));
    }
    Ok((Arc::new(project), destinations))
}

/// Runs the job for one tenant, and writes its output files.
async fn for_one(args: &Args, tenant: Option<&str>, global: &Global) -> Result<(Report, Arc<dyn Job>)> {
    let stop = args.running.time_limits.listen()?;
    let (project, destinations) = open(args, global)?;
    let (job, session) = stop.guard(args.running.options.open(project, &args.job, tenant)).await?;
    let session = Arc::new(session);
    let request = Request { detail: destinations.detail_for(&*job), ..args.request() };
    let mut report = execute(&job, &session, &request, &stop).await?;

    if let Some(failure) = destinations.write(&session, &mut report, &stop).await {
        report.exit_status = failure.exit_status();
    }
    if report.exit_status != 0
        && let Some(reason) = stop.reason()
    {
        tracing::error!("{reason}");
    }
    Ok((report, job))
}

/// Runs the job for several tenants, as a build with one task for each.
async fn for_several(args: &Args, global: &Global) -> Result<crate::build::BuildReport> {
    let stop = args.running.time_limits.listen()?;
    let (project, destinations) = open(args, global)?;
    let tasks = Build {
        graph: BuildGraph::of_one_job(&project, &args.job)?,
        project,
        tenants: args.running.tenants.chosen(),
        shard: None,
        request: args.request(),
        reload: false,
        destinations: &destinations,
        is_exclusive: false,
    };
    build::carry_out(&tasks, &args.running.options.connection, &stop).await
}

/// Prints a table with these figures of each region.
pub fn print_regions(report: &Report, columns: &[&str]) {
    let rows = report.regions.iter().map(|region| {
        let all = region.figures.all();
        let figures = columns.iter().map(|&column| print::cell(all.get(column)));
        [region.name.clone(), region.status.name().into()]
            .into_iter()
            .chain(figures)
            .chain([format!("{:.1} s", region.seconds)])
            .collect()
    });
    print::table(&[&["region", "status"], columns, &["time"]].concat(), &rows.collect::<Vec<_>>());
}

fn show_news(report: &Report) {
    let news: Vec<_> = report.regions.iter().flat_map(|region| &region.output.picture.changes).collect();
    if !news.is_empty() {
        print::line("What has changed:");
        let job =
            if report.job == jobs::DEFAULT_JOB { String::new() } else { format!(" --job {}", report.job) };
        let all = if report.dry_run { "--json".into() } else { format!("`gdsrun changes{job} --all`") };
        changes::show(news, "delivery", changes::LINES - 1, &all);
    }
    if !report.regions.is_empty() && report.regions.iter().all(RegionReport::is_unchanged) {
        print::line("Nothing has changed since the last run, so nothing was computed.");
    }
    if let Some(region) = report.regions.iter().find(|region| !region.figures.unguarded_steps.is_empty()) {
        let steps = text::listed(&region.figures.unguarded_steps);
        print::line(format!("What {steps} wrote has no guard and no history, and cannot be restored."));
    }
    if report.dry_run {
        print::line("This was a dry run; the database is unchanged.");
    }
}
