//! `gdsrun run`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use super::{Global, monitoring, print, subject};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::jobs::cluster;
use crate::output::metrics::Metrics;
use crate::output::results::{Destination, Results};
use crate::results::picture::Detail;
use crate::run::report::{RegionReport, Report};
use crate::run::{Job, Mode, Request, Shard, execute};
use crate::text;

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
    /// Write the result to FILE: clusters as .geojson, their members as .csv, or a map as .html
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Accept regions other than the last run's, and clear the retired ones
    #[arg(long)]
    repartition: bool,
    /// Write even if that removes all of a region's results, or more than max_removed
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
    let (outcome, columns) = match carry_out(&args, global).await {
        Ok((report, job)) => (Ok(report), job.columns().to_vec()),
        Err(error) => (Err(error), Vec::new()),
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

    match global.json {
        true => print::json(&outcome?),
        false => show(&outcome?, &columns),
    }
    Ok(exit_status.into())
}

async fn carry_out(args: &Args, global: &Global) -> Result<(Report, Arc<dyn Job>)> {
    let stop = args.patience.listen()?;
    let files = args.output.iter().map(|path| Destination::by_extension(path));
    let destinations: Vec<Destination> =
        files.chain(args.map.as_deref().map(Destination::map)).collect::<Result<_>>()?;
    if args.subject.job != cluster::NAME && destinations.iter().any(|file| file.detail() != Detail::Places) {
        return Err(Error::usage("only the cluster job writes GeoJSON or CSV")
            .hint("for a map, end the name in .html"));
    }
    let session = Arc::new(stop.guard(args.subject.open(global)).await?);
    if !session.job.is_regional() && !destinations.is_empty() {
        tracing::warn!("the map will be empty, since the {} job selects no positions", session.job.name());
    }
    let request = Request {
        mode: if args.dry_run { Mode::Dry } else { Mode::Write },
        wait: args.patience.wait(),
        repartition: args.repartition,
        force: args.force,
        shard: args.shard,
        picture: destinations.iter().map(Destination::detail).max().unwrap_or_default(),
        ..args.subject.request()
    };
    let mut report = execute(&session, &request, &stop).await?;

    if stop.reason().is_none()
        && (report.exit_status == 0 || report.regions.iter().any(|region| region.error.is_none()))
    {
        let results = Results::of_run(&session.tenant, &mut report);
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
    Ok((report, session.job.clone()))
}

pub fn show(report: &Report, columns: &[&str]) {
    let columns = &RegionReport::columns(report.regions.iter(), columns)[..];
    let rows = report.regions.iter().map(|region| {
        let figures = columns.iter().map(|&column| cell(region.figures.get(column)));
        [region.name.clone(), region.status.name().into()]
            .into_iter()
            .chain(figures)
            .chain([format!("{:.1} s", region.seconds)])
            .collect()
    });
    print::table(&[&["region", "status"], columns, &["time"]].concat(), &rows.collect::<Vec<_>>());
    if report.dry_run {
        print::line("This was a dry run; the database is unchanged.");
    }
}

/// A figure of a report, for a table.
pub fn cell(figure: Option<&Value>) -> String {
    match figure {
        None | Some(Value::Null) => "-".into(),
        Some(Value::Integer(number)) if *number >= 0 => text::count(*number),
        Some(Value::Float(number)) if number.abs() >= 1.0 => format!("{number:.2}"),
        Some(Value::Float(number)) => {
            format!("{number:.6}").trim_end_matches('0').trim_end_matches('.').into()
        }
        Some(other) => other.plain(),
    }
}
