//! `gdsrun regions`

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::Arc;

use serde::Serialize;

use super::run::cell;
use super::{Global, connection, print, subject};
use crate::db::{Db, Servers};
use crate::error::Result;
use crate::jobs;
use crate::project::{Project, Target, Value};
use crate::run::census::{Census, Derived};
use crate::run::{Session, activity, stored_tenants};

#[derive(clap::Args)]
pub struct Args {
    /// The tenant whose regions to list
    #[arg(long)]
    tenant: Option<String>,
    /// Every tenant that is in gdsrun.toml or has a node
    #[arg(long, conflicts_with = "tenant")]
    all_tenants: bool,
    /// The job whose select.cypher and settings count
    #[arg(long, default_value = "cluster")]
    job: String,
    #[command(flatten)]
    values: subject::Values,
    #[command(flatten)]
    connection: connection::Args,
}

#[derive(Serialize)]
struct Listed {
    tenant: String,
    name: String,
    points: u64,
    #[serde(flatten)]
    derived: Derived,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = Arc::new(global.project()?);
    let job = jobs::find(&project, &args.job)?;
    let mut tenants = Vec::new();
    if !args.all_tenants {
        tenants.push(project.tenant(args.tenant.as_deref())?);
    }
    let servers = args.connection.servers(&project.root)?;
    if args.all_tenants {
        for name in all_tenants(&project, &servers, job.label(&project.schema(None)?)).await? {
            tenants.push(project.tenant(Some(&name))?);
        }
        if tenants.is_empty() && project.schema(None)?.tenant_property().is_none() {
            tenants.push(project.tenant(None)?);
        }
    }

    let request = args.values.request();
    let of_the_run = request.parameters(&activity::new_run_id());
    let mut listed = Vec::new();
    for tenant in tenants {
        let session = Session::open(project.clone(), &servers, tenant, job.clone()).await?;
        let regions = session.regions(&[]).await?.into_iter();
        let targets: Vec<Target> = regions
            .map(|region| project.target(&args.job, &session.tenant, region, &request.sets))
            .collect::<Result<_>>()?;
        let census = Census { session: &session, sets: &request.sets, of_the_run: &of_the_run };
        let (tallies, strays) = census.take(&targets).await?;
        strays.warn(&session.tenant.name);
        listed.extend(targets.iter().zip(tallies).map(|(target, tally)| Listed {
            tenant: session.tenant.name.clone(),
            name: target.region.name.clone(),
            points: tally.points,
            derived: tally.derived(target),
        }));
    }
    match global.json {
        true => print::bare_json(&listed),
        false => show(listed),
    }
    Ok(ExitCode::SUCCESS)
}

async fn all_tenants(project: &Project, servers: &Servers, label: &str) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    if let Some(property) = project.schema(None)?.tenant_property() {
        names.extend(stored_tenants(&Db::connect(&servers.data).await?, label, property).await?);
    }
    // A tenant that is declared with another id is not also a tenant of that id's name.
    for name in project.declared_tenants() {
        names.remove(&project.tenant(Some(name))?.id.plain());
    }
    names.extend(project.declared_tenants().map(String::from));
    Ok(names)
}

fn show(listed: Vec<Listed>) {
    let row = |Listed { tenant, name, points, derived }| {
        let numbers =
            [derived.latitude, derived.lon_scale, derived.radius_m, derived.cutoff].map(Value::from);
        let figures = [Value::from(points)].into_iter().chain(numbers).map(|figure| cell(Some(&figure)));
        [tenant, name].into_iter().chain(figures).collect()
    };
    let header = ["tenant", "region", "points", "latitude", "lon_scale", "radius_m", "cutoff"];
    print::table(&header, &listed.into_iter().map(row).collect::<Vec<_>>());
}
