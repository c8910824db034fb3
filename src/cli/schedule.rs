//! `gdsrun schedule`

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;

use super::global::Global;
use super::print;
use crate::build::{Graph, Kind};
use crate::error::{Error, Result};
use crate::output::schedule::{self, Plan, Pods, Stage, Task};
use crate::project::Project;
use crate::{jobs, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    scheduler: Scheduler,
}

#[derive(clap::Subcommand)]
enum Scheduler {
    /// A DAG for Airflow 3, with a task for each job and tenant of [build], or for each region of one job
    Airflow {
        #[command(flatten)]
        what: What,
        /// Where the workers find the project [default: where it is now]
        #[arg(long, value_name = "DIR")]
        worker_project: Option<PathBuf>,
    },
    /// A CronJob whose pods share the tenants of [build]; or for one job, one for each tenant with a pod for each region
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
    /// The job to run [default: all of [build] if there is one, or else cluster]
    #[arg(long)]
    job: Option<String>,
    /// Only this tenant; repeat it for several [default: all; for one job on Kubernetes, those in gdsrun.toml]
    #[arg(long = "tenant", value_name = "TENANT")]
    tenants: Vec<String>,
    /// When to run, in UTC
    #[arg(long, value_name = "EXPRESSION", default_value = "0 3 * * *", value_parser = cron)]
    cron: String,
    /// How many regions, or tenants of [build], run side by side
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = RangedU64ValueParser::<usize>::from(1..=1000))]
    parallel: usize,
}

pub fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let definition = match &args.scheduler {
        Scheduler::Airflow { what, worker_project } => {
            let here = std::path::absolute(&project.root)
                .map_err(|cause| Error::file("find", &project.root, cause))?;
            let (plan, folder) = (what.plan(&project)?, worker_project.as_ref().unwrap_or(&here));
            match plan.job {
                Some(job) => schedule::airflow(&plan, &[], &what.tenants(&project, job)?, folder),
                None => schedule::airflow(&plan, &stages(&Graph::of(&project)?), &what.tenants, folder),
            }
        }
        Scheduler::Kubernetes { what, image, secret } => {
            let mut plan = what.plan(&project)?;
            // A pod has its connection from the Secret, and the image holds no env file.
            if project
                .chosen_target
                .as_ref()
                .is_some_and(|name| project.config.targets[name].env_file.is_some())
            {
                plan.options.push("--env-file=/dev/null".into());
            }
            let pods = match plan.job {
                Some(job) => what.pods(&project, job)?,
                None => vec![what.pods_of_the_graph(&project)?],
            };
            schedule::kubernetes(&plan, &pods, image, secret)
        }
    };
    match global.json {
        true => print::json(&serde_json::json!({ "definition": definition })),
        false => print::line(definition.trim_end()),
    }
    Ok(ExitCode::SUCCESS)
}

/// What runs once after a tenant's job has to wait for all tenants, and so begins a new stage.
fn stages(graph: &Graph) -> Vec<Stage<'_>> {
    let (mut stages, mut placed) = (Vec::<Stage>::new(), HashMap::<&String, (usize, Kind)>::new());
    for node in &graph.nodes {
        let after = |need| placed[need].0 + usize::from(node.kind.runs_once() && placed[need].1 == Kind::Job);
        let number = node.needs.iter().map(after).max().unwrap_or(0);
        placed.insert(&node.name, (number, node.kind));
        stages.resize_with(stages.len().max(number + 1), Stage::default);
        let Stage { once, each } = &mut stages[number];
        if node.kind.runs_once() { once } else { each }.push(Task { name: &node.name, needs: &node.needs });
    }
    stages
}

impl What {
    /// Pods share out the tenants, unless the graph has a part that each of them would do again.
    fn pods_of_the_graph(&self, project: &Project) -> Result<Pods> {
        let graph = Graph::of(project)?;
        let is_repeated = |name: &str, kind| match kind {
            Kind::Source => project.config.sources[name].url.is_some(),
            kind => kind == Kind::SharedJob,
        };
        let whole = graph.nodes.iter().find(|node| {
            is_repeated(&node.name, node.kind) || node.kind.runs_once() && graph.follows_tenants(node)
        });
        if let Some(node) = whole.filter(|_| self.parallel > 1) {
            tracing::info!("One pod builds all tenants, since `{}` must run only once", node.name);
        }
        let tenants = if self.tenants.is_empty() { usize::MAX } else { self.tenants.len() };
        Ok(Pods {
            tenants: self.tenants.clone(),
            count: if whole.is_some() { 1 } else { self.parallel.min(tenants) },
        })
    }

    fn plan(&self, project: &Project) -> Result<Plan<'_>> {
        let job = self.job.as_deref().or(project.config.build.is_empty().then_some(jobs::USUAL));
        job.iter().try_for_each(|name| jobs::find(project, name).map(drop))?;
        for name in self.tenants.iter().filter(|name| project.declared_tenants().all(|known| known != *name))
        {
            if let Some(near) = text::nearest(name, project.declared_tenants()) {
                tracing::warn!("gdsrun.toml has no tenant `{name}`; did you mean `{near}`?");
            }
        }
        let options = project.chosen_target.iter().map(|name| format!("--target={name}")).collect();
        Ok(Plan { job, cron: &self.cron, parallel: self.parallel, options })
    }

    /// The tenants that --tenant names. A shared job does the same work for all tenants of a database, so
    /// only the first of each database is kept.
    fn tenants(&self, project: &Project, job: &str) -> Result<Vec<String>> {
        if !jobs::find(project, job)?.abilities().is_shared {
            return Ok(self.tenants.clone());
        }
        let (mut databases, mut kept) = (HashSet::new(), Vec::new());
        for name in &self.tenants {
            if databases.insert(project.tenant(Some(name))?.database) {
                kept.push(name.clone());
            } else {
                tracing::warn!("`{job}` is shared by all tenants, so it is not started again for `{name}`");
            }
        }
        Ok(kept)
    }

    fn pods(&self, project: &Project, job: &str) -> Result<Vec<Pods>> {
        let (job, named) = (jobs::find(project, job)?, self.tenants(project, job)?);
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
                tenants: name.into_iter().map(String::from).collect(),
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
