//! `gdsrun regions`, which lists a tenant's regions and counts the points in each.

use std::process::ExitCode;
use std::sync::Arc;

use serde::Serialize;

use super::global::Global;
use super::print::{self, cell};
use super::{connection, subject};
use crate::coordination::activity;
use crate::cypher::Value;
use crate::error::Result;
use crate::project::{Extent, Target};
use crate::run::census::Census;
use crate::run::tenants::Tenants;
use crate::run::{Place, Session};
use crate::{jobs, spatial};

#[derive(clap::Args)]
pub struct Args {
    /// The tenant whose regions to list
    #[arg(long)]
    tenant: Option<String>,
    /// Every tenant that is in gdsrun.toml or has a node
    #[arg(long, conflicts_with = "tenant")]
    all_tenants: bool,
    /// The job whose select.cypher and settings to use
    #[arg(long, default_value = jobs::DEFAULT_JOB)]
    job: String,
    #[command(flatten)]
    values: subject::TemplateInputs,
    #[command(flatten)]
    connection: connection::Args,
}

/// One region of the listing: a row of the table, or an element of the JSON array.
#[derive(Serialize)]
struct RegionRow {
    tenant: String,
    name: String,
    points: u64,
    /// Whether the region has vanished from the data. Running a retired region clears its stored results.
    retired: bool,
    radius_m: Option<f64>,
    #[serde(flatten)]
    place: Place,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = Arc::new(global.project()?);
    let job = jobs::find(&project, &args.job)?;
    let named = if args.all_tenants {
        None
    } else {
        Some(subject::tenant_of(&project, &*job, args.tenant.as_deref())?)
    };
    args.connection.mention_idle_gds_uri();
    let connections = args.connection.open(&project)?;
    let tenants = match named {
        Some(tenant) => vec![tenant],
        None => Tenants::All.of_job(&project, &connections, &*job).await?,
    };

    let request = args.values.request();
    let of_the_run = request.parameters(&activity::new_run_id());
    let mut listed = Vec::new();
    for tenant in tenants {
        args.connection.mention_idle_database(&tenant);
        let session = Session::open(project.clone(), &connections, tenant, job.clone()).await?;
        session.warn_of_mismatches().await?;
        let ledger = session.ledger().await?;
        let stored = ledger.read(&session.data).await?;
        // If the stored regions come from another way of partitioning, they are left out. They count as
        // retired only once --repartition has accepted the current one.
        let stored = if ledger.check(&stored).is_ok() { stored.region_names() } else { Vec::new() };
        let regions = session.regions(&stored).await?.into_iter();
        let targets: Vec<Target> = regions
            .map(|region| project.target(&args.job, &session.tenant, region, &request.sets))
            .collect::<Result<_>>()?;
        let census = Census { session: &session, sets: &request.sets, of_the_run: &of_the_run };
        let (tallies, strays) = census.take(&targets).await?;
        strays.warn(&session.tenant.name);
        listed.extend(targets.iter().zip(tallies).map(|(target, tally)| RegionRow {
            tenant: session.tenant.name.clone(),
            name: target.region.name.clone(),
            points: tally.points,
            retired: matches!(target.region.extent, Extent::Retired),
            radius_m: spatial::radius_m(&target.settings),
            place: tally.place(target),
        }));
    }
    if global.json {
        print::bare_json(&listed);
    } else {
        show(listed);
    }
    Ok(ExitCode::SUCCESS)
}

fn show(listed: Vec<RegionRow>) {
    let row = |RegionRow { tenant, name, points, retired, radius_m, place }| {
        let name = if retired { format!("{name} (retired)") } else { name };
        let numbers = [place.latitude, place.lon_scale, radius_m, place.cutoff].map(Value::from);
        let figures = [Value::from(points)].into_iter().chain(numbers).map(|figure| cell(Some(&figure)));
        [tenant, name].into_iter().chain(figures).collect()
    };
    let header = ["tenant", "region", "points", "latitude", "lon_scale", "radius_m", "cutoff"];
    print::table(&header, &listed.into_iter().map(row).collect::<Vec<_>>());
}
