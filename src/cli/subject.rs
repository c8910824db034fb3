//! The flags that say what to run: a job, a tenant, its regions and settings.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime};
use clap::builder::RangedU64ValueParser;

use super::connection;
use super::global::Global;
use crate::error::Result;
use crate::jobs;
use crate::project::{NO_TENANT, Override, Project, Scheme, Tenant};
use crate::review::{Cases, Filter, check};
use crate::run::tenants::Tenants;
use crate::run::{Job, Request, Session};
use crate::stop::Stop;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// cluster, zones, snap, or a job of your own in queries/
    pub job: String,
    /// The tenant whose nodes to use
    #[arg(long)]
    pub tenant: Option<String>,
    #[command(flatten)]
    pub scope: Scope,
}

/// What all commands that run jobs take, whichever jobs and tenants they are about.
#[derive(clap::Args)]
#[group(skip)]
pub struct Scope {
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION")]
    pub regions: Vec<String>,
    #[command(flatten)]
    values: Values,
    /// How many regions run side by side, if memory allows [default: 2 to 4, by cores]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=32))]
    parallel: Option<usize>,
    #[command(flatten)]
    pub connection: connection::Args,
}

#[derive(clap::Args)]
pub struct SomeTenants {
    /// The tenant whose nodes to use; repeat it for several
    #[arg(long = "tenant", value_name = "TENANT")]
    names: Vec<String>,
    /// Every tenant that is in gdsrun.toml or has a node
    #[arg(long, conflicts_with = "names")]
    all_tenants: bool,
}

impl SomeTenants {
    pub fn chosen(&self) -> Tenants {
        let mut seen = std::collections::HashSet::new();
        let names = self.names.iter().filter(|name| seen.insert(*name)).cloned();
        if self.all_tenants { Tenants::All } else { Tenants::Named(names.collect()) }
    }
}

#[derive(clap::Args)]
pub struct Values {
    /// Override one of the job's settings, such as radius_m=120 or params.days=30
    #[arg(long = "set", value_name = "KEY=VALUE")]
    sets: Vec<Override>,
    /// The time that templates see as $now, such as 2026-03-01 or 2026-03-01T06:00:00+01:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = time)]
    as_of: Option<DateTime<FixedOffset>>,
}

#[derive(clap::Args)]
#[command(next_help_heading = None::<&str>)]
pub struct Patience {
    /// Stop, clean up and exit 1 after this long, such as 30m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Queue this long for a busy region or for memory, such as 10m, before exiting 75
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    wait: Option<Duration>,
}

impl Patience {
    pub fn listen(&self) -> Result<Stop> {
        Stop::listen(self.timeout)
    }

    pub fn wait(&self) -> Duration {
        self.wait.unwrap_or_default()
    }
}

impl Args {
    pub async fn open(&self, global: &Global) -> Result<(Arc<dyn Job>, Session)> {
        self.scope.open(Arc::new(global.project()?), &self.job, self.tenant.as_deref()).await
    }

    pub fn request(&self) -> Request {
        self.scope.request()
    }
}

impl Scope {
    /// Checks all that needs no server, and then connects.
    pub async fn open(
        &self,
        project: Arc<Project>,
        name: &str,
        tenant: Option<&str>,
    ) -> Result<(Arc<dyn Job>, Session)> {
        let job = jobs::find(&project, name)?;
        let tenant = tenant_of(&project, &*job, tenant)?;
        let filter = Filter {
            job: Some(name),
            tenant: Some(tenant.name.as_str()).filter(|_| tenant.declared || !job.abilities().is_shared),
            regions: &self.regions,
            sets: &self.values.sets,
        };
        // Only the database can tell which values a region property has, and which regions are retired.
        let cases = Cases::of(&project, filter);
        let are_real = match &job.adapt(tenant.clone()).scheme {
            Scheme::Property(_) => project.configured_regions(&tenant.name).next().is_none(),
            _ => !cases.rendered.is_empty() || self.regions.is_empty(),
        };
        if let Some(error) = cases.errors.first().filter(|_| are_real) {
            return Err(error.clone());
        }
        let findings = cases.rendered.iter().flat_map(|case| check::lint(&*job, &case.target, &case.steps));
        check::distinct(findings.collect()).iter().for_each(|finding| tracing::warn!("{}", finding.error));
        let connections = self.connection.open(&project)?;
        if !job.declarations().iter().any(|step| step.on_gds) && !job.abilities().projects_from_the_store {
            self.connection.mention_idle_gds_uri();
        }
        self.connection.mention_idle_database(&tenant);
        Ok((job.clone(), Session::open(project, &connections, tenant, job).await?))
    }

    pub fn request(&self) -> Request {
        Request { regions: self.regions.clone(), parallel: self.parallel, ..self.values.request() }
    }
}

/// The tenant that `--tenant` names. Where the data has no tenants, a name can only choose settings and a database.
pub fn tenant_of(project: &Project, job: &dyn Job, name: Option<&str>) -> Result<Tenant> {
    let is_declared = project.declared_tenants().any(|declared| Some(declared) == name);
    let tenant = match name {
        None | Some(NO_TENANT) if job.abilities().is_shared && !is_declared => {
            return project.unnamed_tenant();
        }
        _ => project.tenant(name)?,
    };
    let has_tenants = job.tenant_property(&tenant.schema).is_some();
    if !has_tenants && !is_declared && tenant.name != NO_TENANT {
        let reason = if job.abilities().is_shared {
            "the job is `shared`"
        } else {
            "gdsrun.toml has `tenant = false`"
        };
        tracing::warn!("--tenant chooses no nodes, since {reason}");
    }
    Ok(tenant)
}

impl Values {
    pub fn request(&self) -> Request {
        Request { sets: self.sets.clone(), as_of: self.as_of, ..Request::default() }
    }
}

/// Without an offset it is UTC, so that it means the same on every machine.
pub fn time(text: &str) -> Result<DateTime<FixedOffset>, &'static str> {
    let text = text.replacen(' ', "T", 1);
    let local = (text.parse().or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M")))
        .or_else(|_| text.parse::<NaiveDate>().map(NaiveDateTime::from));
    (text.parse().or(local.map(|time| time.and_utc().fixed_offset())))
        .map_err(|_| "write it like 2026-03-01 or 2026-03-01T06:00:00+01:00")
}
