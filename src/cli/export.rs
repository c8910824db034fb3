//! `gdsrun export`, which reads a job's stored result from the database and writes it to files.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use super::global::Global;
use super::{connection, print, subject};
use crate::error::Result;
use crate::output::results::{Destination, Results};
use crate::project::Region;
use crate::run::Session;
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
    /// Rows as .csv, .jsonl or .parquet, clusters' outlines as .geojson, or a map as .html; repeat it for several
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Vec<PathBuf>,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let destinations: Vec<Destination> =
        args.output.iter().map(|path| Destination::by_extension(path)).collect::<Result<_>>()?;
    let project = Arc::new(global.project()?);
    let job = jobs::find(&project, &args.job)?;
    destinations.iter().try_for_each(|destination| destination.check_for(&*job))?;
    let tenant = subject::tenant_of(&project, &*job, args.tenant.as_deref())?;
    args.connection.mention_idle_gds_uri();
    args.connection.mention_idle_database(&tenant);
    let connections = args.connection.open(&project)?;
    let session = Session::open(project, &connections, tenant, job.clone()).await?;
    let name = &session.tenant.name;

    session.warn_of_mismatches().await?;
    let ledger = session.ledger().await?;
    let stored = ledger.read(&session.data).await?;
    if let Err(mismatch) = ledger.check(&stored) {
        tracing::warn!("{}", mismatch.message);
    }
    let chosen = Region::choose(session.regions(&stored.region_names()).await?, &args.regions, name)?;
    let detail = destinations.iter().map(|file| file.detail_for(&*job)).max().unwrap_or_default();
    let mut outputs = job.export(&session, &chosen, &stored, detail).await?;
    let mut regions: Vec<_> = chosen
        .into_iter()
        .map(|region| (region.name.clone(), outputs.remove(&region.name).unwrap_or_default()))
        .collect();
    if args.regions.is_empty() {
        regions.extend(outputs);
    }

    // A write may have begun, or ended, while the result was read.
    let entries = stored.regions.into_iter().chain(ledger.read(&session.data).await?.regions);
    let mut unfinished: Vec<_> =
        entries.filter(|entry| entry.is_unfinished).map(|entry| entry.name).collect();
    unfinished.retain(|name| regions.iter().any(|(region, _)| region == name));
    unfinished.sort();
    unfinished.dedup();
    for region in &unfinished {
        tracing::warn!(
            "{region}: its last write is unfinished, so old and new results are mixed; the next run mends it"
        );
    }
    let clusters: usize = regions.iter().map(|(_, output)| output.picture.clusters.len()).sum();
    let rows: usize = regions.iter().map(|(_, output)| output.rows().count()).sum();
    let (noun, count) = if job.abilities().has_outlines { ("cluster", clusters) } else { ("result", rows) };
    if count == 0 {
        let [job, tenant] = [job.name(), name].map(text::shell_word);
        tracing::warn!("no {noun} is stored; `gdsrun run {job} --tenant {tenant}` finds them");
    }
    let title = format!("{name}: stored {noun}s");
    let is_regional = job.abilities().is_regional;
    let results = Results { tenant: &session.tenant, title, regions, is_regional, left_out: Vec::new() };
    destinations.iter().try_for_each(|destination| destination.write(&results))?;
    if global.json {
        print::json(&json!({ "tenant": name, "clusters": clusters, "rows": rows, "unfinished": unfinished }));
    }
    Ok(ExitCode::SUCCESS)
}
