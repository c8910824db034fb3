//! `gdsrun run`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::global::Global;
use super::{changes, monitoring, print, subject};
use crate::error::{Error, Result};
use crate::jobs;
use crate::output::metrics::Metrics;
use crate::output::results::{Destination, Results};
use crate::run::report::{RegionReport, Report};
use crate::run::{Job, Mode, Request, Shard, execute};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: subject::Args,
    #[command(flatten)]
    patience: subject::Patience,
    /// Compute everything, and write nothing to the database
    #[arg(long)]
    dry_run: bool,
    /// Draw the result as a map, in one HTML file
    #[arg(long, value_name = "FILE.html")]
    map: Option<PathBuf>,
    /// Write the result to FILE: its rows as .csv or .jsonl, clusters' outlines as .geojson, or a map as .html
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Add to the rows of -o each node's previous id, and why an unassigned one has no cluster
    #[arg(long, requires = "output")]
    explain: bool,
    /// Accept regions other than the last run's, and clear the retired ones
    #[arg(long)]
    repartition: bool,
    /// Write even if that removes all of a region's results, or more than max_removed; compute even if nothing has changed
    #[arg(long)]
    force: bool,
    /// Take only the Ith of N shares of the regions, counting from 0
    #[arg(long, value_name = "I/N", conflicts_with = "regions")]
    shard: Option<Shard>,
    #[command(flatten)]
    monitoring: monitoring::Files,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    args.monitoring.check()?;
    let (outcome, job) = match carry_out(&args, global).await {
        Ok((report, job)) => (Ok(report), Some(job)),
        Err(error) => (Err(error), None),
    };

    let subject = &args.subject;
    let share = args.shard.map_or_else(|| subject.regions.join(","), |shard| shard.to_string());
    // Prometheus keeps the label `job` for itself.
    let labels = [
        ("job_name", subject.job.as_str()),
        ("tenant", subject.tenant.as_deref().unwrap_or_default()),
        ("share", &share),
    ];
    let exit_status =
        outcome.as_ref().map_or_else(|error| error.kind.exit_status(), |report| report.exit_status);
    let mut metrics = Metrics::new("run", &labels, exit_status);
    outcome.iter().for_each(|report| metrics.add_run(report));
    args.monitoring.write(&outcome, &metrics);

    let report = outcome?;
    match job.filter(|_| !global.json) {
        Some(job) => show(&report, &*job),
        None => print::json(&report),
    }
    Ok(exit_status.into())
}

async fn carry_out(args: &Args, global: &Global) -> Result<(Report, Arc<dyn Job>)> {
    let stop = args.patience.listen()?;
    let files = args.output.iter().map(|path| Destination::by_extension(path));
    let destinations: Vec<Destination> =
        files.chain(args.map.as_deref().map(Destination::map)).collect::<Result<_>>()?;
    let job = jobs::find(&global.project()?, &args.subject.job)?;
    destinations.iter().try_for_each(|destination| destination.check_for(&*job))?;
    if args.explain && !job.abilities().can_explain {
        return Err(Error::usage(format!("the {} job cannot explain its rows", job.name()))
            .hint("leave out --explain"));
    }
    if args.explain && !destinations.iter().any(Destination::takes_rows) {
        return Err(Error::usage("--explain adds columns, but no file takes rows").hint("add -o FILE.csv"));
    }
    let (job, session) = stop.guard(args.subject.open(global)).await?;
    let session = Arc::new(session);
    let request = Request {
        mode: if args.dry_run { Mode::Dry } else { Mode::Write },
        wait: args.patience.wait(),
        repartition: args.repartition,
        force: args.force,
        shard: args.shard,
        explain: args.explain,
        detail: destinations.iter().map(|file| file.detail_for(&*job)).max().unwrap_or_default(),
        ..args.subject.request()
    };
    let mut report = execute(&job, &session, &request, &stop).await?;

    if stop.reason().is_none()
        && (report.exit_status == 0 || report.regions.iter().any(|region| region.error.is_none()))
    {
        let results = Results::of_run(&session.tenant, &*job, &mut report);
        for destination in destinations {
            if let Err(error) = destination.write(&results) {
                tracing::error!("{error}");
                report.exit_status = error.kind.exit_status();
            }
        }
    }
    if let Some(reason) = stop.reason().filter(|_| report.exit_status != 0) {
        tracing::error!("{reason}");
    }
    Ok((report, job))
}

pub fn show(report: &Report, job: &dyn Job) {
    let columns = &RegionReport::columns(report.regions.iter(), job.columns(), job)[..];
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
    let news = Vec::from_iter(report.regions.iter().flat_map(|region| &region.output.picture.changes));
    if !news.is_empty() {
        print::line("What has changed:");
        changes::show(
            news,
            changes::LINES - 1,
            if report.dry_run { "--json" } else { "`gdsrun changes --all`" },
        );
    }
    if !report.regions.is_empty() && report.regions.iter().all(RegionReport::is_unchanged) {
        print::line("Nothing has changed since the last run, so nothing was computed.");
    }
    if report.dry_run {
        print::line("This was a dry run; the database is unchanged.");
    }
}
