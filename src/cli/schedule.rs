//! `gdsrun schedule`

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;

use super::global::Global;
use super::print;
use crate::error::{Error, Result};
use crate::output::schedule::{self, Plan, Pods};
use crate::project::Project;
use crate::{jobs, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    scheduler: Scheduler,
}

#[derive(clap::Subcommand)]
enum Scheduler {
    /// A DAG for Airflow 3, with a task for each region
    Airflow {
        #[command(flatten)]
        what: What,
        /// Where the workers find the project [default: where it is now]
        #[arg(long, value_name = "DIR")]
        worker_project: Option<PathBuf>,
    },
    /// A CronJob for each tenant, with a pod for each region
    Kubernetes {
        #[command(flatten)]
        what: What,
        /// An image that has gdsrun as its entry point, and the project in /project
        #[arg(long)]
        image: String,
        /// The Secret that holds NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD
        #[arg(long, value_name = "NAME", default_value = "gdsrun")]
        secret: String,
    },
}

#[derive(clap::Args)]
struct What {
    /// The job to run
    #[arg(long, default_value = jobs::USUAL)]
    job: String,
    /// Only this tenant; repeat it for several [default: all for Airflow, those in gdsrun.toml for Kubernetes]
    #[arg(long = "tenant", value_name = "TENANT")]
    tenants: Vec<String>,
    /// When to run, in UTC
    #[arg(long, value_name = "EXPRESSION", default_value = "0 3 * * *", value_parser = cron)]
    cron: String,
    /// How many regions run side by side
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = RangedU64ValueParser::<usize>::from(1..=1000))]
    parallel: usize,
}

pub fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let definition = match args.scheduler {
        Scheduler::Airflow { what, worker_project } => {
            let here = std::path::absolute(&project.root)
                .map_err(|cause| Error::file("find", &project.root, cause))?;
            schedule::airflow(
                &what.plan(&project)?,
                &what.tenants(&project)?,
                &worker_project.unwrap_or(here),
            )
        }
        Scheduler::Kubernetes { what, image, secret } => {
            schedule::kubernetes(&what.plan(&project)?, &what.pods(&project)?, &image, &secret)
        }
    };
    match global.json {
        true => print::json(&serde_json::json!({ "definition": definition })),
        false => print::line(definition.trim_end()),
    }
    Ok(ExitCode::SUCCESS)
}

impl What {
    fn plan(&self, project: &Project) -> Result<Plan<'_>> {
        jobs::find(project, &self.job)?;
        for name in self.tenants.iter().filter(|name| project.declared_tenants().all(|known| known != *name))
        {
            if let Some(near) = text::nearest(name, project.declared_tenants()) {
                tracing::warn!("gdsrun.toml has no tenant `{name}`; did you mean `{near}`?");
            }
        }
        Ok(Plan { job: &self.job, cron: &self.cron, parallel: self.parallel })
    }

    /// The tenants that --tenant names. A shared job does the same work for all tenants of a database, so
    /// only the first of each database is kept.
    fn tenants(&self, project: &Project) -> Result<Vec<String>> {
        if !jobs::find(project, &self.job)?.abilities().is_shared {
            return Ok(self.tenants.clone());
        }
        let (mut databases, mut kept) = (HashSet::new(), Vec::new());
        for name in &self.tenants {
            if databases.insert(project.tenant(Some(name))?.database) {
                kept.push(name.clone());
            } else {
                tracing::warn!(
                    "`{}` is shared by all tenants, so it is not started again for `{name}`",
                    self.job
                );
            }
        }
        Ok(kept)
    }

    fn pods(&self, project: &Project) -> Result<Vec<Pods>> {
        let (job, named) = (jobs::find(project, &self.job)?, self.tenants(project)?);
        let mut names = Vec::from_iter(named.iter().map(|name| Some(name.as_str())));
        if names.is_empty() && !job.abilities().is_shared {
            names.extend(project.declared_tenants().map(Some));
        }
        if names.is_empty() {
            names.push(None);
        }
        let pods = |name: Option<&str>| {
            let tenant = if name.is_none() && job.abilities().is_shared {
                project.unnamed_tenant()?
            } else {
                project.tenant(name)?
            };
            let regions = job.adapt(tenant).scheme.regions().map_or(self.parallel, |regions| regions.len());
            Ok(Pods {
                tenant: name.map(String::from),
                count: if job.abilities().is_regional { regions } else { 1 },
            })
        };
        names.into_iter().map(pods).collect()
    }
}

fn cron(text: &str) -> Result<String, &'static str> {
    let is_cron = text.split_whitespace().count() == 5
        || ["@hourly", "@daily", "@weekly", "@monthly", "@yearly"].contains(&text);
    is_cron.then(|| text.into()).ok_or("write five fields, such as '0 3 * * *', or @daily")
}
