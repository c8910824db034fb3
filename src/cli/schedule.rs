//! `gdsrun schedule`, which decides how to divide the work among a scheduler's tasks or pods.
//! `output::schedule` then writes the definition.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;

use super::global::Global;
use super::print;
use crate::build::{BuildGraph, NodeKind};
use crate::error::{Error, Result};
use crate::output::schedule::{self, DagTask, Pods, Schedule, Stage};
use crate::project::Project;
use crate::{jobs, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    scheduler: Scheduler,
}

#[derive(clap::Subcommand)]
enum Scheduler {
    /// Print a DAG for Airflow 3, with a task for each job and tenant of [build], or for each region of one
    /// job
    Airflow {
        #[command(flatten)]
        common: CommonArgs,
        /// The project's folder on the Airflow workers [default: its folder on this machine]
        #[arg(long, value_name = "DIR")]
        worker_project: Option<PathBuf>,
    },
    /// Print a CronJob whose pods divide the tenants of [build]; for one job, print a CronJob for each
    /// tenant, with a pod for each region
    Kubernetes {
        #[command(flatten)]
        common: CommonArgs,
        /// An image that has gdsrun as its entry point, and the project in /project
        #[arg(long)]
        image: String,
        /// The Secret that holds NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD
        #[arg(long, value_name = "NAME", default_value = "gdsrun")]
        secret: String,
    },
}

/// The flags that both schedulers take.
#[derive(clap::Args)]
struct CommonArgs {
    /// The job to run [default: all of [build] if there is one, or else cluster]
    #[arg(long)]
    job: Option<String>,
    /// Only this tenant; repeat it for several [default: all; for one job on Kubernetes, those in gdsrun.toml]
    #[arg(long = "tenant", value_name = "TENANT")]
    tenants: Vec<String>,
    /// When to run, as a cron expression in UTC
    #[arg(long, value_name = "EXPRESSION", default_value = "0 3 * * *", value_parser = cron)]
    cron: String,
    /// How many regions, or tenants of [build], run at the same time
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = RangedU64ValueParser::<usize>::from(1..=1000))]
    parallel: usize,
}

pub fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let project = global.project()?;
    let definition = match &args.scheduler {
        Scheduler::Airflow { common, worker_project } => {
            let here = std::path::absolute(&project.root)
                .map_err(|cause| Error::file("find", &project.root, cause))?;
            let plan = common.plan(&project)?;
            let folder = worker_project.as_ref().unwrap_or(&here);
            match plan.job {
                Some(job) => schedule::airflow(&plan, &[], &common.tenants(&project, job)?, folder),
                None => schedule::airflow(&plan, &stages(&common.graph(&project)?), &common.tenants, folder),
            }
        }
        Scheduler::Kubernetes { common, image, secret } => {
            let mut plan = common.plan(&project)?;
            // A pod gets its connection from the Secret, and the image holds no env file, so the target's
            // `env_file` is overridden with an empty one.
            if project
                .chosen_target
                .as_ref()
                .is_some_and(|name| project.config.targets[name].env_file.is_some())
            {
                plan.options.push("--env-file=/dev/null".into());
            }
            let pods = match plan.job {
                Some(job) => common.pods(&project, job)?,
                None => vec![common.pods_of_the_graph(&project)?],
            };
            schedule::kubernetes(&plan, &pods, image, secret)
        }
    };
    if global.json {
        print::json(&serde_json::json!({ "definition": definition }));
    } else {
        print::line(definition.trim_end());
    }
    Ok(ExitCode::SUCCESS)
}

/// Divides the graph into the stages of a DAG. A source or shared job that needs a per-tenant job has to wait
/// for all tenants, so it begins a new stage.
fn stages(graph: &BuildGraph) -> Vec<Stage<'_>> {
    struct Placement {
        stage: usize,
        kind: NodeKind,
    }
    let mut stages: Vec<Stage> = Vec::new();
    let mut placed: HashMap<&String, Placement> = HashMap::new();
    for node in &graph.nodes {
        let mut number: usize = 0;
        for need in &node.needs {
            let earlier = &placed[need];
            let waits_for_all_tenants = node.kind.runs_once() && earlier.kind == NodeKind::Job;
            number = number.max(earlier.stage + usize::from(waits_for_all_tenants));
        }
        placed.insert(&node.name, Placement { stage: number, kind: node.kind });
        stages.resize_with(stages.len().max(number + 1), Stage::default);
        let task = DagTask { name: &node.name, needs: &node.needs };
        if node.kind.runs_once() {
            stages[number].once.push(task);
        } else {
            stages[number].each.push(task);
        }
    }
    stages
}

impl CommonArgs {
    /// Returns the part of `[build]` that concerns the chosen tenants.
    fn graph(&self, project: &Project) -> Result<BuildGraph> {
        let graph = BuildGraph::of(project)?.for_tenants(project, &self.tenants);
        if graph.nodes.is_empty() {
            return Err(Error::usage("nothing would run, since [build] has only other tenants' sources")
                .hint("name one of those tenants with --tenant, or leave the flag out"));
        }
        Ok(graph)
    }

    /// Decides how many pods run `[build]`. Several pods divide the tenants among them, unless the graph has
    /// a node that must run only once and that each pod would repeat.
    fn pods_of_the_graph(&self, project: &Project) -> Result<Pods> {
        let graph = self.graph(project)?;
        let is_repeated = |name: &str, kind| match kind {
            NodeKind::Source => project.config.sources[name].url.is_some(),
            kind => kind == NodeKind::SharedJob,
        };
        let whole = graph.nodes.iter().find(|node| {
            is_repeated(&node.name, node.kind) || node.kind.runs_once() && graph.follows_tenants(node)
        });
        if self.parallel > 1
            && let Some(node) = whole
        {
            tracing::info!("One pod builds all tenants, since `{}` must run only once", node.name);
        }
        let tenants = if self.tenants.is_empty() { usize::MAX } else { self.tenants.len() };
        Ok(Pods {
            tenants: self.tenants.clone(),
            count: if whole.is_some() { 1 } else { self.parallel.min(tenants) },
        })
    }

    /// Checks the job's name, warns of tenants that look misspelt, and returns what both schedulers need.
    fn plan(&self, project: &Project) -> Result<Schedule<'_>> {
        let job = self.job.as_deref().or(project.config.build.is_empty().then_some(jobs::DEFAULT_JOB));
        if let Some(name) = job {
            jobs::find(project, name)?;
        }
        for name in self.tenants.iter().filter(|name| project.declared_tenants().all(|known| known != *name))
        {
            if let Some(near) = text::nearest(name, project.declared_tenants()) {
                tracing::warn!("gdsrun.toml has no tenant `{name}`; did you mean `{near}`?");
            }
        }
        let options = project.chosen_target.iter().map(|name| format!("--target={name}")).collect();
        Ok(Schedule { job, cron: &self.cron, parallel: self.parallel, options })
    }

    /// Returns the tenants that `--tenant` names. A shared job does the same work for all tenants of a
    /// database, so only the first of each database is kept.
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

    /// Plans the CronJobs of one job: one for each tenant, with a pod for each region.
    fn pods(&self, project: &Project, job: &str) -> Result<Vec<Pods>> {
        let named = self.tenants(project, job)?;
        let job = jobs::find(project, job)?;
        let mut names: Vec<_> = named.iter().map(|name| Some(name.as_str())).collect();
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

/// Checks that the value of `--cron` has the shape of a cron expression.
fn cron(text: &str) -> Result<String, &'static str> {
    let is_cron = text.split_whitespace().count() == 5
        || ["@hourly", "@daily", "@weekly", "@monthly", "@yearly"].contains(&text);
    if is_cron { Ok(text.into()) } else { Err("write five fields, such as '0 3 * * *', or @daily") }
}
