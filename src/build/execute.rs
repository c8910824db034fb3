//! Carries out a graph's tasks, side by side where the graph allows.

use std::sync::Arc;
use std::time::Instant;

use chrono::Utc;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use indicatif::ProgressBar;
use serde_json::json;
use tracing::Instrument;

use super::graph::{self, BuildGraph, BuildNode, NodeKind};
use super::queue::{Next, Queue};
use super::report::{BuildReport, TaskOutcome, TaskReport};
use super::source;
use crate::coordination::Turns;
use crate::error::{self, Error, Result, Situation};
use crate::formats::parts;
use crate::output::results::Destinations;
use crate::process::peak_memory;
use crate::project::{Override, Project, Tenant};
use crate::run::report::seconds;
use crate::run::tenants::Tenants;
use crate::run::{self, Connections, JobSpec, Mode, Request, Session, Shard};
use crate::stop::Stop;
use crate::{jobs, progress, text};

/// A build that is ready to run: which sources and jobs, for which tenants, and with which options.
pub struct Build<'a> {
    pub project: Arc<Project>,
    pub graph: BuildGraph,
    pub tenants: Tenants,
    /// The share of the tenants that this process takes.
    pub shard: Option<Shard>,
    /// The request that each job gets. Its `sets` hold the overrides of all jobs, and [`Build::sets_of`]
    /// picks those of one.
    pub request: Request,
    /// Whether sources are loaded even if they are unchanged.
    pub reload: bool,
    /// The files that the jobs' results are written to.
    pub destinations: &'a Destinations,
    /// Whether the build takes locks, so that no other process runs the same tasks at the same time. The
    /// other process then waits for this one, or exits at once.
    pub is_exclusive: bool,
}

/// One source to load, or one job to run for one tenant.
struct BuildTask<'a> {
    node: &'a BuildNode,
    /// The tenant to run the job for. It is `None` for a source, and for a job that has found no tenant.
    tenant: Option<Tenant>,
}

/// A build under way, with what its tasks share.
struct RunningBuild<'a> {
    build: &'a Build<'a>,
    connections: &'a Arc<Connections>,
    /// The locks shared with other builds, or `None` if this build is dry or not exclusive.
    turns: Option<&'a Turns>,
    stop: &'a Stop,
    bar: ProgressBar,
}

/// The tasks that have been added so far. A task's number in `queue` is its index in `all`.
#[derive(Default)]
struct Tasks<'a> {
    queue: Queue,
    all: Vec<BuildTask<'a>>,
    /// The number and report of each task that has ended or was skipped.
    reports: Vec<(usize, TaskReport)>,
    /// The worst failure to write an output file. Such a failure fails the build, but skips no task.
    worst_file_failure: Option<error::Kind>,
}

impl BuildTask<'_> {
    /// Returns the tenant's name, or `None` for a task that runs once.
    fn tenant_name(&self) -> Option<&str> {
        if self.node.kind.runs_once() {
            return None;
        }
        self.tenant.as_ref().map(|tenant| tenant.name.as_str())
    }

    /// Returns the task's name for logs and reports, such as `cluster for acme`.
    fn title(&self) -> String {
        let title = self
            .tenant_name()
            .map_or(self.node.name.clone(), |tenant| format!("{} for {tenant}", self.node.name));
        title.replace(char::is_control, " ")
    }

    fn report(&self, seconds: f64, outcome: TaskOutcome) -> TaskReport {
        TaskReport {
            name: self.node.name.clone(),
            tenant: self.tenant_name().map(String::from),
            seconds,
            outcome,
        }
    }
}

impl Build<'_> {
    /// Checks what can be checked without a server: the sources' files, the overrides, the shard, the tenants
    /// and the names of the output files.
    pub fn check(&self) -> Result<()> {
        for node in
            self.graph.nodes.iter().filter(|node| node.kind == NodeKind::Source && self.is_wanted(node))
        {
            let path = self.project.config.sources[&node.name]
                .path
                .as_ref()
                .map(|path| self.project.root.join(path));
            if let Some(path) = &path
                && !parts::are_several(path)
                && let Err(cause) = path.metadata()
            {
                let error =
                    Error::file("read", path, cause).hint("the path counts from the folder of gdsrun.toml");
                return Err(self.project.blame(&["sources", &node.name, "path"], error));
            }
        }
        if let Some(set) = self
            .request
            .sets
            .iter()
            .find(|set| self.graph.jobs().all(|job| self.set_for(set, &job.name).is_none()))
        {
            let error = Error::usage(format!("--set {set}: none of the selected jobs has this setting"));
            return Err(
                error.hint("`gdsrun render JOB` lists a job's settings, and JOB.KEY=VALUE sets one job's")
            );
        }
        let follows_all = |node: &&BuildNode| node.kind.runs_once() && self.graph.follows_tenants(node);
        if self.shard.is_some()
            && let Some(node) = self.graph.nodes.iter().find(follows_all)
        {
            return Err(Error::usage(format!(
                "`{}` must wait for every tenant, and a shard has only some",
                node.name
            ))
            .hint("leave it out here, and build it when all shards have ended"));
        }
        if let Tenants::Named(names) = &self.tenants {
            for name in names {
                self.project.tenant(Some(name))?;
            }
            if names.is_empty() && self.graph.nodes.iter().any(|node| node.kind == NodeKind::Job) {
                let hint = "add --tenant NAME, or --all-tenants";
                self.project.tenant(None).map_err(|error| error.hint(hint))?;
            }
        }
        let jobs = self
            .graph
            .jobs()
            .map(|node| jobs::find(&self.project, &node.name))
            .collect::<Result<Vec<_>>>()?;
        self.destinations.check_filled(jobs.iter().map(|job| &**job as &dyn JobSpec))?;
        let tenants_differ = !matches!(&self.tenants, Tenants::Named(names) if names.len() < 2);
        self.destinations.check_apart(self.graph.jobs().count() > 1, tenants_differ)
    }

    /// Returns the `--set` overrides that apply to `job`: those prefixed with its name, and those whose
    /// setting it has.
    pub fn sets_of(&self, job: &str) -> Vec<Override> {
        self.request.sets.iter().filter_map(|set| self.set_for(set, job)).collect()
    }

    fn set_for(&self, set: &Override, job: &str) -> Option<Override> {
        match set.key.strip_prefix(job).and_then(|rest| rest.strip_prefix('.')) {
            Some(key) => Some(Override { key: key.into(), ..set.clone() }),
            // A single job gets every override, since its own message about a wrong key is the better one.
            None if matches!(&self.graph.nodes[..], [only] if only.name == job)
                || self.project.has_setting(job, set.name()) =>
            {
                Some(set.clone())
            }
            None => None,
        }
    }

    /// Returns whether to load `source`. A source that belongs to one tenant is left out if that tenant is
    /// not selected, or is in another shard.
    fn is_wanted(&self, source: &BuildNode) -> bool {
        let Some(owner) = &self.project.config.sources[&source.name].tenant else { return true };
        let is_named =
            !matches!(&self.tenants, Tenants::Named(names) if !names.is_empty() && !names.contains(owner));
        is_named && self.shard.is_none_or(|shard| shard.takes(owner))
    }

    /// Runs all tasks. An `Err` means that the build could not take its lock or list every task. A task's own
    /// failure is in the report.
    pub async fn run(&self, connections: &Arc<Connections>, stop: &Stop) -> Result<BuildReport> {
        if self.request.mode != Mode::Write || !self.is_exclusive {
            return self.run_with(connections, None, stop).await;
        }
        let turns =
            stop.guard(async { Turns::join(&connections.databases.get(None).await?, "build").await }).await?;
        // One lock covers the whole selection. Without it, two equal builds could overtake each other, each
        // find a task busy, and both skip what follows that task.
        let names =
            self.graph.nodes.iter().map(|node| self.what_it_stores(node)).collect::<Result<Vec<_>>>()?;
        let tenants = if let Tenants::Named(names) = &self.tenants { Some(names) } else { None };
        let whole = json!([names, tenants, self.request.regions, self.shard.map(|shard| shard.to_string())]);
        let busy = "another build of the same tasks is running";
        let outcome = async {
            let turn =
                stop.guard(turns.take(&text::digest(whole.to_string()), self.request.wait, busy)).await?;
            let report = self.run_with(connections, Some(&turns), stop).await;
            turn.release().await;
            report
        };
        let outcome = outcome.await;
        turns.leave().await;
        outcome
    }

    /// Describes what `node` stores, for the name of the build's lock. This distinguishes it from a node of
    /// the same name in another project that shares the database.
    fn what_it_stores(&self, node: &BuildNode) -> Result<String> {
        if node.kind == NodeKind::Source {
            return Ok(source::key(&self.project, &node.name));
        }
        let job = jobs::find(&self.project, &node.name)?;
        Ok(json!([node.name, job.results(&job.adapt(self.project.unnamed_tenant()?).schema)]).to_string())
    }

    async fn run_with(
        &self,
        connections: &Arc<Connections>,
        turns: Option<&Turns>,
        stop: &Stop,
    ) -> Result<BuildReport> {
        let start = Instant::now();
        let started_at = Utc::now();
        let progress =
            RunningBuild { build: self, connections, turns, stop, bar: progress::spinner("tasks") };
        let mut tasks = Tasks::default();
        for nodes in self.graph.stages(matches!(self.tenants, Tenants::All)) {
            for node in nodes {
                progress.add(node, &mut tasks).await?;
            }
            progress.run_queued(&mut tasks).await;
        }

        tasks.reports.sort_by_key(|(number, _)| *number);
        let reports: Vec<_> = tasks.reports.into_iter().map(|(_, report)| report).collect();
        if stop.reason().is_none() {
            self.check_something_ran(&reports, connections).await?;
        }
        let worst = BuildReport::worst(&reports)
            .max(tasks.worst_file_failure)
            .max(stop.reason().map(|reason| reason.kind));
        Ok(BuildReport {
            dry_run: self.request.mode != Mode::Write,
            started_at,
            seconds: seconds(start),
            peak_memory_bytes: peak_memory(),
            exit_status: worst.map_or(0, error::Kind::exit_status),
            tasks: reports,
        })
    }

    /// Fails if the build had no task, or if its jobs found no nodes while a source has never been loaded. A
    /// shard or a dry run may have nothing to do.
    async fn check_something_ran(&self, reports: &[TaskReport], connections: &Connections) -> Result<()> {
        if self.shard.is_some()
            || self.request.mode != Mode::Write
            || !reports.iter().all(TaskReport::is_empty)
        {
            return Ok(());
        }
        if reports.is_empty() {
            return Err(Error::usage("nothing ran, since every selected source belongs to another tenant")
                .hint("name that tenant with --tenant, or pass --all-tenants"));
        }
        for name in self.sources_left_out() {
            if source::is_target_empty(&self.project, connections, name).await? {
                return Err(
                    Error::usage("nothing was computed, since no job found any nodes").hint(load_hint(name))
                );
            }
        }
        Ok(())
    }

    /// Lists the project's sources that `[build]` does not name.
    fn sources_left_out(&self) -> impl Iterator<Item = &String> {
        let config = &self.project.config;
        let is_named =
            |name: &String| config.build.iter().any(|(node, needs)| node == name || needs.contains(name));
        config.sources.keys().filter(move |name| !is_named(name))
    }

    /// The error of a job for which `--all-tenants` has found no tenant.
    fn no_tenants(&self, job: &str) -> Error {
        let hints: Vec<_> = self.sources_left_out().map(|name| load_hint(name)).collect();
        let error = Error::usage(format!("`{job}` did not run, since no tenant has any of its nodes"));
        if hints.is_empty() {
            return error.hint(
                "check the database and the job's label, and that [build] lists what creates its nodes among its \
                 needs; a tenant that may have no nodes needs an entry under [tenants] in gdsrun.toml",
            );
        }
        error.hint(hints.join("\n      "))
    }
}

impl<'a> RunningBuild<'a> {
    /// Adds the tasks of `node`: one for a source, and one for each of a job's tenants.
    async fn add(&self, node: &'a BuildNode, tasks: &mut Tasks<'a>) -> Result<()> {
        let Build { project, tenants, shard, .. } = self.build;
        if node.kind == NodeKind::Source {
            if self.build.is_wanted(node) {
                tasks.queue.add(node, project.config.sources[&node.name].tenant.as_deref());
                tasks.all.push(BuildTask { node, tenant: None });
            }
            return Ok(());
        }
        let job = jobs::find(project, &node.name)?;
        let found = match self.stop.guard(tenants.of_job(project, self.connections, &*job)).await {
            Err(_) if self.stop.reason().is_some() => return Ok(()),
            found => found?,
        };
        // A dry run stores nothing, and a shard only its own tenants' share of what the job needs.
        let may_lack_nodes = (shard.is_some() || self.build.request.mode != Mode::Write)
            && node.ancestors.iter().any(|name| self.build.graph.find(name).is_some());
        if found.is_empty() && may_lack_nodes {
            tracing::warn!("`{}` has nothing to do, since no tenant has any of its nodes yet", node.name);
        } else if found.is_empty() {
            // Any source may bring the job's nodes, so it is skipped if one has failed, even one that it does not
            // list among its needs.
            let ancestors = node.ancestors.iter().chain(project.config.sources.keys()).cloned().collect();
            tasks.queue.add(&BuildNode { ancestors, ..node.clone() }, None);
            tasks.all.push(BuildTask { node, tenant: None });
        }
        for tenant in found
            .into_iter()
            .filter(|tenant| node.kind.runs_once() || shard.is_none_or(|shard| shard.takes(&tenant.name)))
        {
            let task = BuildTask { node, tenant: Some(tenant) };
            tasks.queue.add(node, task.tenant_name());
            tasks.all.push(task);
        }
        Ok(())
    }

    /// Runs the tasks that have been added so far, and returns when each has ended or been skipped.
    async fn run_queued(&self, Tasks { queue, all, reports, worst_file_failure }: &mut Tasks<'a>) {
        let all = &*all;
        let mut running = FuturesUnordered::new();
        progress::count(&self.bar, all.len() as u64);
        loop {
            while running.len() < self.build.request.side_by_side() {
                match queue.next() {
                    Some(Next::Start(number)) => {
                        let span = tracing::error_span!(progress::TASK, message = all[number].title());
                        running.push(
                            async move { (number, self.carry_out(&all[number]).await) }.instrument(span),
                        );
                    }
                    Some(Next::Skip { task, failed }) => {
                        reports
                            .push((task, all[task].report(0.0, TaskOutcome::Skipped(all[failed].title()))));
                    }
                    None => break,
                }
            }
            self.bar.set_position(reports.len() as u64);
            let failed = reports.iter().filter(|(_, report)| report.error().is_some()).count();
            self.bar.set_message(format!(
                "{} of {} ended, {failed} without success",
                reports.len(),
                all.len()
            ));
            let Some((number, (report, file_failure))) = running.next().await else { return };
            *worst_file_failure = file_failure.max(*worst_file_failure);
            queue.end(number, report.error().is_none());
            reports.push((number, report));
        }
    }

    /// Runs one task. Returns its report, and the worst failure to write one of its output files.
    async fn carry_out(&self, task: &BuildTask<'_>) -> (TaskReport, Option<error::Kind>) {
        let start = Instant::now();
        let _bar = progress::spinner(task.title());
        let outcome = match &task.tenant {
            None if task.node.kind == NodeKind::Source => {
                self.stop.guard(self.load(task.node)).await.map(|outcome| (outcome, None))
            }
            None => Err(self.build.no_tenants(&task.node.name)),
            Some(tenant) => self.run_with_models(&task.node.name, tenant).await,
        };
        let (outcome, file_failure) = outcome.unwrap_or_else(|error| {
            if self.stop.reason().as_ref() == Some(&error) {
                return (TaskOutcome::Stopped(error), None);
            }
            tracing::error!("{error}");
            (TaskOutcome::Failed(error), None)
        });
        (task.report(seconds(start), outcome), file_failure)
    }

    /// Loads a source. An exclusive build holds the source's lock meanwhile, so that builds take turns at it.
    async fn load(&self, node: &BuildNode) -> Result<TaskOutcome> {
        let Build { project, tenants, request, .. } = self.build;
        let turn = match self.turns {
            Some(turns) => Some(
                turns
                    .take(
                        &source::key(project, &node.name),
                        request.wait,
                        "another build is loading this source",
                    )
                    .await?,
            ),
            None => None,
        };
        let only = if let Tenants::Named(names) = tenants { &names[..] } else { &[] };
        let outcome = source::load(project, self.connections, node, only, request, self.build.reload).await;
        if let Some(turn) = turn {
            turn.release().await;
        }
        outcome
    }

    /// Like `run_job`. If the server has lost a model that the job uses, that is trained again, and the job is repeated.
    async fn run_with_models(
        &self,
        name: &str,
        tenant: &Tenant,
    ) -> Result<(TaskOutcome, Option<error::Kind>)> {
        let Build { project, destinations, .. } = self.build;
        let first = self.run_job(name, tenant, destinations).await?;
        let TaskOutcome::Ran(report) = &first.0 else { return Ok(first) };
        let mut errors = report.regions.iter().filter_map(|region| region.error.as_ref());
        // Only a real build takes turns, and `run` for several tenants runs no other job than it was asked to.
        if self.turns.is_none() || !errors.any(|error| error.is(Situation::LostModel)) {
            return Ok(first);
        }
        for trainer in graph::trainers(project, name) {
            tracing::info!("Running `{trainer}` for the lost model");
            let is_shared = jobs::find(project, &trainer)?.abilities().is_shared;
            let tenant = if is_shared { &project.unnamed_tenant()? } else { tenant };
            self.run_job(&trainer, tenant, &Destinations::default()).await?;
        }
        self.run_job(name, tenant, destinations).await
    }

    /// Runs a job for one tenant and writes its output files. Also returns the worst failure to write one.
    async fn run_job(
        &self,
        name: &str,
        tenant: &Tenant,
        destinations: &Destinations,
    ) -> Result<(TaskOutcome, Option<error::Kind>)> {
        let Build { project, request, .. } = self.build;
        let job = jobs::find(project, name)?;
        let opening = Session::open(project.clone(), self.connections, tenant.clone(), job.clone());
        let session = Arc::new(self.stop.guard(opening).await?);
        let request = Request {
            sets: self.build.sets_of(name),
            regions: if job.abilities().is_regional { request.regions.clone() } else { Vec::new() },
            detail: destinations.detail_for(&*job),
            ..request.clone()
        };
        let mut report = run::execute(&job, &session, &request, self.stop).await?;
        let file_failure = destinations.write(&session, &mut report, self.stop).await;
        Ok((TaskOutcome::Ran(report.into()), file_failure))
    }
}

fn load_hint(source: &str) -> String {
    format!(
        "[build] does not name the source `{source}`, so it is never loaded; list it among the job's needs"
    )
}
