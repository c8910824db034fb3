//! `gdsrun export`, which reads a job's stored result from the database and writes it to files.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use itertools::Itertools;
use serde_json::json;

use super::global::Global;
use super::{connection, print, subject};
use crate::error::{Error, Result};
use crate::history::{Entry, When};
use crate::output::results::{Destination, Results};
use crate::project::Region;
use crate::run::Export;
use crate::run::past::History;
use crate::{jobs, text};

#[derive(clap::Args)]
pub struct Args {
    /// The job whose result to write
    #[arg(long, default_value = jobs::DEFAULT_JOB)]
    job: String,
    /// The tenant whose result to write
    #[arg(long)]
    tenant: Option<String>,
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION")]
    regions: Vec<String>,
    /// The result as it was after this run, or at the end of this day, and not as it is now
    #[arg(long, value_name = "RUN_ID|DATE", value_parser = subject::when)]
    at: Option<When>,
    /// Rows as .csv, .jsonl or .parquet, clusters' outlines as .geojson, or a map as .html; repeat it for several
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let destinations: Vec<Destination> =
        args.output.iter().map(|path| Destination::by_extension(path)).collect::<Result<_>>()?;
    let job = jobs::find(&global.project()?, &args.job)?;
    destinations.iter().try_for_each(|destination| destination.check_for(&*job))?;
    let (job, session) = subject::stored(global, &args.job, args.tenant.as_deref(), &args.connection).await?;
    let name = &session.tenant.name;

    session.warn_of_mismatches().await?;
    let ledger = session.ledger().await?;
    let stored = ledger.read(&session.data).await?;
    if let Err(mismatch) = ledger.check(&stored) {
        tracing::warn!("{}", mismatch.message);
    }
    let (chosen, past) = match &args.at {
        Some(when) => {
            let history = History::read(&session).await?;
            let regions = history.regions(&args.regions).await?;
            let past = history.at(when, &regions).await?;
            (regions, Some(past))
        }
        None => (Region::choose(session.regions(&stored.region_names()).await?, &args.regions, name)?, None),
    };
    let detail = destinations.iter().map(|file| file.detail_for(&*job)).max().unwrap_or_default();
    let export =
        Export { session: &session, regions: &chosen, entries: &stored, detail, past: past.as_ref() };
    let mut outputs = job.export(&export).await?;
    let mut regions: Vec<_> = chosen
        .into_iter()
        .map(|region| (region.name.clone(), outputs.remove(&region.name).unwrap_or_default()))
        .collect();
    if args.regions.is_empty() {
        regions.extend(outputs);
    }

    // A write may have begun, or ended, while the result was read.
    let entries = stored.regions.into_iter().chain(ledger.read(&session.data).await?.regions);
    let is_exported = |name: &String| past.is_none() && regions.iter().any(|(region, _)| region == name);
    let unfinished: BTreeSet<_> =
        entries.filter(|entry| entry.is_unfinished).map(|entry| entry.name).filter(is_exported).collect();
    if !unfinished.is_empty() {
        return Err(mixed(job.name(), name, &unfinished));
    }
    let clusters: usize = regions.iter().map(|(_, output)| output.picture.clusters.len()).sum();
    let rows: usize = regions.iter().map(|(_, output)| output.rows().count()).sum();
    let (noun, count) = if job.abilities().has_outlines() { ("cluster", clusters) } else { ("result", rows) };
    if count == 0 && past.is_none() {
        let [job, tenant] = [job.name(), name].map(text::shell_word);
        tracing::warn!("no {noun} is stored; `gdsrun run {job} --tenant {tenant}` finds them");
    }
    let title = args
        .at
        .map_or_else(|| format!("{name}: stored {noun}s"), |when| format!("{name}: {noun}s at {when}"));
    let is_regional = job.abilities().is_regional;
    let mut results = Results::new(&session.tenant, title, regions, is_regional);
    let is_later = |region: &str, entry: &Entry| {
        let exported = past.as_ref().map(|pasts| pasts.get(region).and_then(|past| past.entry.as_ref()));
        exported.is_some_and(|exported| exported.is_none_or(|exported| entry.number > exported.number))
    };
    results.add_nights(&session, &destinations.iter().collect::<Vec<_>>(), is_later).await;
    destinations.iter().try_for_each(|destination| destination.write(&results))?;
    if global.json {
        print::json(&json!({ "tenant": name, "clusters": clusters, "rows": rows, "unfinished": unfinished }));
    }
    Ok(ExitCode::SUCCESS)
}

/// The refusal of regions whose last write has begun and not ended.
fn mixed(job: &str, tenant: &str, regions: &BTreeSet<String>) -> Error {
    let regions = regions.iter().map(|region| text::shown(region)).join(", ");
    let [job, tenant] = [job, tenant].map(text::shell_word);
    Error::later(format!("the last write of {regions} is unfinished, so old and new results are mixed; no file was written"))
        .hint(format!(
            "wait for the run that is writing, or if it has ended, finish the write with `gdsrun run {job} --tenant {tenant}`\n      \
             --at RUN_ID exports the result of an earlier run, which `gdsrun history` lists"
        ))
}
