//! The flags that say what to run: a job, a tenant, its regions and settings.

use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime};
use clap::builder::RangedU64ValueParser;

use super::connection;
use super::global::Global;
use crate::coordination::activity;
use crate::error::Result;
use crate::history::When;
use crate::jobs;
use crate::project::{NO_TENANT, Override, Project, Scheme, Tenant};
use crate::review::{CaseFilter, Cases, check};
use crate::run::tenants::Tenants;
use crate::run::{Job, Request, Session};
use crate::stop::Stop;

/// The flags of a command that runs one job for one tenant.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The job: cluster, zones, snap, or one of your own in queries/
    pub job: String,
    /// The tenant whose nodes to use
    #[arg(long)]
    pub tenant: Option<String>,
    #[command(flatten)]
    pub options: RunOptions,
}

/// The flags of every command that runs jobs, however it chooses its jobs and tenants.
#[derive(clap::Args)]
#[group(skip)]
pub struct RunOptions {
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION")]
    pub regions: Vec<String>,
    #[command(flatten)]
    values: TemplateInputs,
    /// How many regions run at the same time, if memory allows [default: 2 to 4, depending on the cores]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=32))]
    parallel: Option<usize>,
    #[command(flatten)]
    pub connection: connection::Args,
}

/// The flags of a command that can work on several tenants.
#[derive(clap::Args)]
pub struct TenantSelection {
    /// The tenant whose nodes to use; repeat it for several
    #[arg(long = "tenant", value_name = "TENANT")]
    names: Vec<String>,
    /// Every tenant that is in gdsrun.toml or has a node
    #[arg(long, conflicts_with = "names")]
    all_tenants: bool,
}

impl TenantSelection {
    /// Returns the tenants that the flags select. A name that is given twice counts once.
    pub fn chosen(&self) -> Tenants {
        let mut seen = std::collections::HashSet::new();
        let names = self.names.iter().filter(|name| seen.insert(*name)).cloned();
        if self.all_tenants { Tenants::All } else { Tenants::Named(names.collect()) }
    }
}

/// The flags that change the values which templates and steps receive.
#[derive(clap::Args)]
pub struct TemplateInputs {
    /// Override one of the job's settings, such as radius_m=120 or params.days=30
    #[arg(long = "set", value_name = "KEY=VALUE")]
    sets: Vec<Override>,
    /// The time that templates see as $now, such as 2026-03-01 or 2026-03-01T06:00:00+01:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = time)]
    as_of: Option<DateTime<FixedOffset>>,
}

/// The flags that limit how long a command runs, and how long it waits for other runs.
#[derive(clap::Args)]
#[command(next_help_heading = None::<&str>)]
pub struct TimeLimits {
    /// Stop, clean up and exit 1 after this long, such as 30m
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,
    /// Wait up to this long, such as 10m, for a busy region or for free memory before exiting 75
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    wait: Option<Duration>,
}

impl TimeLimits {
    /// Starts listening for signals and for the `--timeout`, either of which stops the command.
    pub fn listen(&self) -> Result<Stop> {
        Stop::listen(self.timeout)
    }

    /// Returns how long to wait for a busy region or for memory. Without `--wait`, that is zero.
    pub fn wait(&self) -> Duration {
        self.wait.unwrap_or_default()
    }
}

impl Args {
    /// Opens the project, finds the job, and connects to the tenant's database.
    pub async fn open(&self, global: &Global) -> Result<(Arc<dyn Job>, Session)> {
        self.options.open(Arc::new(global.project()?), &self.job, self.tenant.as_deref()).await
    }

    pub fn request(&self) -> Request {
        self.options.request()
    }
}

impl RunOptions {
    /// Finds the job and the tenant, checks everything that needs no server, and then connects.
    pub async fn open(
        &self,
        project: Arc<Project>,
        name: &str,
        tenant: Option<&str>,
    ) -> Result<(Arc<dyn Job>, Session)> {
        let job = jobs::find(&project, name)?;
        let tenant = tenant_of(&project, &*job, tenant)?;
        let is_for_a_tenant = tenant.declared || !job.abilities().is_shared;
        let filter = CaseFilter {
            job: Some(name),
            tenant: is_for_a_tenant.then_some(tenant.name.as_str()),
            regions: &self.regions,
            sets: &self.values.sets,
        };
        // Only the database can tell which values a region property has, and which regions are retired. So an
        // error from rendering without the database is reported here only if it cannot depend on those.
        let cases = Cases::of(&project, filter);
        let are_errors_certain = match &job.adapt(tenant.clone()).scheme {
            Scheme::Property(_) => project.configured_regions(&tenant.name).next().is_none(),
            _ => !cases.rendered.is_empty() || self.regions.is_empty(),
        };
        if are_errors_certain && let Some(error) = cases.errors.first() {
            return Err(error.clone());
        }
        let findings = cases.rendered.iter().flat_map(|case| check::lint(&*job, &case.target, &case.steps));
        check::heed(check::distinct(findings.chain(check::overridden(&project)).collect()))?;
        let connections = self.connection.open(&project)?;
        if !job.declarations().iter().any(|step| step.on_gds) && !job.abilities().is_users {
            self.connection.mention_idle_gds_uri();
        }
        self.connection.mention_idle_database(&tenant);
        Ok((job.clone(), Session::open(project, &connections, tenant, job).await?))
    }

    pub fn request(&self) -> Request {
        Request { regions: self.regions.clone(), parallel: self.parallel, ..self.values.request() }
    }
}

/// Returns the tenant that `--tenant` names. Where the data has no tenants, a name can only choose settings
/// and a database, so a name that gdsrun.toml does not declare causes a warning.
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

impl TemplateInputs {
    pub fn request(&self) -> Request {
        Request { sets: self.sets.clone(), as_of: self.as_of, ..Request::default() }
    }
}

/// Parses the value of `--as-of`. A time without an offset is UTC, so that it means the same on every
/// machine.
pub fn time(text: &str) -> Result<DateTime<FixedOffset>, &'static str> {
    let text = text.replacen(' ', "T", 1);
    let local = (text.parse().or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M")))
        .or_else(|_| text.parse::<NaiveDate>().map(NaiveDateTime::from));
    (text.parse().or(local.map(|time| time.and_utc().fixed_offset())))
        .map_err(|_| "write it like 2026-03-01 or 2026-03-01T06:00:00+01:00")
}

/// Parses a run's id or a time. A date alone means the end of that day, so that it takes in that day's run.
pub fn when(text: &str) -> Result<When, &'static str> {
    if activity::is_run_id(text) {
        return Ok(When::Run(text.into()));
    }
    let end_of_day =
        text.parse::<NaiveDate>().ok().and_then(|day| day.and_hms_nano_opt(23, 59, 59, 999_999_999));
    (end_of_day.map(|end| end.and_utc().fixed_offset()).or(time(text).ok()).map(When::Date)).ok_or(
        "write a run's id from `gdsrun history`, or a time like 2026-03-01 or 2026-03-01T06:00:00+01:00",
    )
}

/// Finds a job and a tenant, and connects, for a command that only reads what is stored.
pub async fn stored(
    global: &Global,
    job: &str,
    tenant: Option<&str>,
    connection: &connection::Args,
) -> Result<(Arc<dyn Job>, Session)> {
    let project = Arc::new(global.project()?);
    let job = jobs::find(&project, job)?;
    let tenant = tenant_of(&project, &*job, tenant)?;
    connection.mention_idle_gds_uri();
    connection.mention_idle_database(&tenant);
    let connections = connection.open(&project)?;
    Ok((job.clone(), Session::open(project, &connections, tenant, job).await?))
}
