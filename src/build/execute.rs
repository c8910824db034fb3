//! Carries out a graph's tasks, side by side where the graph allows.

use std::sync::Arc;
use std::time::Instant;

use chrono::Utc;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use indicatif::ProgressBar;
use serde_json::json;
use tracing::Instrument;

use super::graph::{Graph, Kind, Node};
use super::queue::{Next, Queue};
use super::report::{Outcome, Report, TaskReport};
use super::source;
use crate::coordination::Turns;
use crate::error::{self, Error, Result};
use crate::output::results::Destinations;
use crate::process::peak_memory;
use crate::project::{Override, Project, Tenant};
use crate::run::report::seconds;
use crate::run::tenants::Tenants;
use crate::run::{self, Connections, Mode, Request, Session, Shard};
use crate::stop::Stop;
use crate::{jobs, progress, text};

pub struct Build<'a> {
    pub project: Arc<Project>,
    pub graph: Graph,
    pub tenants: Tenants,
    /// The share of the tenants that this process takes.
    pub shard: Option<Shard>,
    /// What each job is asked, with the `sets` of all jobs.
    pub request: Request,
    pub destinations: &'a Destinations,
    /// Whether a second process with the same tasks is to wait for this one, or else to leave at once.
    pub is_exclusive: bool,
}

struct Task<'a> {
    node: &'a Node,
    /// `None` for a source.
    tenant: Option<Tenant>,
}

/// A build under way.
struct Progress<'a> {
    build: &'a Build<'a>,
    connections: &'a Arc<Connections>,
    turns: Option<&'a Turns>,
    stop: &'a Stop,
    bar: ProgressBar,
}

/// The tasks so far, by their numbers in `queue`.
#[derive(Default)]
struct Tasks<'a> {
    queue: Queue,
    all: Vec<Task<'a>>,
    reports: Vec<(usize, TaskReport)>,
    /// The worst failure to write a file, which fails the build but skips nothing.
    unwritten: Option<error::Kind>,
}

impl Task<'_> {
    fn tenant_name(&self) -> Option<&str> {
        self.tenant.as_ref().filter(|_| !self.node.kind.runs_once()).map(|tenant| tenant.name.as_str())
    }

    /// Such as `cluster for acme`.
    fn title(&self) -> String {
        let title = self
            .tenant_name()
            .map_or(self.node.name.clone(), |tenant| format!("{} for {tenant}", self.node.name));
        title.replace(char::is_control, " ")
    }

    fn report(&self, seconds: f64, outcome: Outcome) -> TaskReport {
        TaskReport {
            name: self.node.name.clone(),
            tenant: self.tenant_name().map(String::from),
            seconds,
            outcome,
        }
    }
}

impl Build<'_> {
    /// Refuses what can be known to be wrong without a server.
    pub fn check(&self) -> Result<()> {
        for node in self.graph.nodes.iter().filter(|node| node.kind == Kind::Source && self.is_wanted(node)) {
            let path = self.project.config.sources[&node.name]
                .path
                .as_ref()
                .map(|path| self.project.root.join(path));
            if let Some((path, Err(cause))) = path.as_ref().map(|path| (path, path.metadata())) {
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
        let follows_all = |node: &&Node| node.kind.runs_once() && self.graph.follows_tenants(node);
        if let Some(node) = self.graph.nodes.iter().find(follows_all).filter(|_| self.shard.is_some()) {
            return Err(Error::usage(format!(
                "`{}` must wait for every tenant, and a shard has only some",
                node.name
            ))
            .hint("leave it out here, and build it when all shards have ended"));
        }
        if let Tenants::Named(names) = &self.tenants {
            names.iter().try_for_each(|name| self.project.tenant(Some(name)).map(drop))?;
            if names.is_empty() && self.graph.nodes.iter().any(|node| node.kind == Kind::Job) {
                let hint = "add --tenant NAME, or --all-tenants";
                self.project.tenant(None).map_err(|error| error.hint(hint))?;
            }
        }
        let tenants_differ = !matches!(&self.tenants, Tenants::Named(names) if names.len() < 2);
        self.destinations.check_apart(self.graph.jobs().count() > 1, tenants_differ)
    }

    /// The overrides that a job gets: those that name it, and those whose setting it has.
    pub fn sets_of(&self, job: &str) -> Vec<Override> {
        self.request.sets.iter().filter_map(|set| self.set_for(set, job)).collect()
    }

    fn set_for(&self, set: &Override, job: &str) -> Option<Override> {
        match set.key.strip_prefix(job).and_then(|rest| rest.strip_prefix('.')) {
            Some(key) => Some(Override { key: key.into(), ..set.clone() }),
            // With one job, its own message about a wrong key is the better one.
            None if self.graph.nodes.len() == 1 || self.project.has_setting(job, set.name()) => {
                Some(set.clone())
            }
            None => None,
        }
    }

    /// Not so for a source of one tenant that the command is not about.
    fn is_wanted(&self, source: &Node) -> bool {
        let Some(owner) = &self.project.config.sources[&source.name].tenant else { return true };
        let is_named =
            !matches!(&self.tenants, Tenants::Named(names) if !names.is_empty() && !names.contains(owner));
        is_named && self.shard.is_none_or(|shard| shard.takes(owner))
    }

    /// An `Err` means that not every task could be listed. A task's own failure is in the report.
    pub async fn run(&self, connections: &Arc<Connections>, stop: &Stop) -> Result<Report> {
        if self.request.mode != Mode::Write || !self.is_exclusive {
            return self.run_with(connections, None, stop).await;
        }
        let turns =
            stop.guard(async { Turns::join(&connections.databases.get(None).await?, "build").await }).await?;
        // Two builds that overtook each other would each find a task busy, and both skip what follows it.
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

    /// It tells a node from one of the same name in another project that shares the database.
    fn what_it_stores(&self, node: &Node) -> Result<String> {
        if node.kind == Kind::Source {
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
    ) -> Result<Report> {
        let (start, started_at) = (Instant::now(), Utc::now());
        let progress = Progress { build: self, connections, turns, stop, bar: progress::spinner("tasks") };
        // Tenants are looked for once the sources have loaded, so those, and what they need, come first.
        let sources = self
            .graph
            .nodes
            .iter()
            .filter(|node| node.kind == Kind::Source && !self.graph.follows_tenants(node));
        let sources = Vec::from_iter(sources);
        let is_early = |node: &&Node| {
            sources.iter().any(|source| source.name == node.name || source.above.contains(&node.name))
        };
        let (early, late): (Vec<_>, Vec<_>) = self.graph.nodes.iter().partition(is_early);
        let mut tasks = Tasks::default();
        for nodes in [early, late] {
            for node in nodes {
                progress.add(node, &mut tasks).await?;
            }
            progress.work_off(&mut tasks).await;
        }

        tasks.reports.sort_by_key(|(number, _)| *number);
        let reports = Vec::from_iter(tasks.reports.into_iter().map(|(_, report)| report));
        let worst = Report::worst(&reports).max(tasks.unwritten).max(stop.reason().map(|reason| reason.kind));
        Ok(Report {
            dry_run: self.request.mode != Mode::Write,
            started_at,
            seconds: seconds(start),
            peak_memory_bytes: peak_memory(),
            exit_status: worst.map_or(0, error::Kind::exit_status),
            tasks: reports,
        })
    }
}

impl<'a> Progress<'a> {
    async fn add(&self, node: &'a Node, tasks: &mut Tasks<'a>) -> Result<()> {
        let Build { project, tenants, shard, .. } = self.build;
        if node.kind == Kind::Source {
            if self.build.is_wanted(node) {
                tasks.queue.add(node, project.config.sources[&node.name].tenant.as_deref());
                tasks.all.push(Task { node, tenant: None });
            }
            return Ok(());
        }
        let job = jobs::find(project, &node.name)?;
        let found = match self.stop.guard(tenants.of_job(project, self.connections, &*job)).await {
            Err(_) if self.stop.reason().is_some() => return Ok(()),
            found => found?,
        };
        if found.is_empty() {
            tracing::warn!("`{}` has nothing to do, since no tenant has any of its nodes", node.name);
        }
        for tenant in found
            .into_iter()
            .filter(|tenant| node.kind.runs_once() || shard.is_none_or(|shard| shard.takes(&tenant.name)))
        {
            let task = Task { node, tenant: Some(tenant) };
            tasks.queue.add(node, task.tenant_name());
            tasks.all.push(task);
        }
        Ok(())
    }

    /// Returns when every task so far has ended or has been skipped.
    async fn work_off(&self, Tasks { queue, all, reports, unwritten }: &mut Tasks<'a>) {
        let (all, mut running) = (&*all, FuturesUnordered::new());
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
                        reports.push((task, all[task].report(0.0, Outcome::Skipped(all[failed].title()))));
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
            let Some((number, (report, of_files))) = running.next().await else { return };
            *unwritten = of_files.max(*unwritten);
            queue.end(number, report.error().is_none());
            reports.push((number, report));
        }
    }

    /// It also gives the worst failure to write one of the task's files.
    async fn carry_out(&self, task: &Task<'_>) -> (TaskReport, Option<error::Kind>) {
        let (start, _bar) = (Instant::now(), progress::spinner(task.title()));
        let outcome = match &task.tenant {
            None => self.stop.guard(self.load(task.node)).await.map(|outcome| (outcome, None)),
            Some(tenant) => self.run_job(task.node, tenant).await,
        };
        let (outcome, of_files) = outcome.unwrap_or_else(|error| {
            if self.stop.reason().as_ref() == Some(&error) {
                return (Outcome::Stopped(error), None);
            }
            tracing::error!("{error}");
            (Outcome::Failed(error), None)
        });
        (task.report(seconds(start), outcome), of_files)
    }

    async fn load(&self, node: &Node) -> Result<Outcome> {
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
        let outcome = source::load(project, self.connections, node, only, request).await;
        if let Some(turn) = turn {
            turn.release().await;
        }
        outcome
    }

    async fn run_job(&self, node: &Node, tenant: &Tenant) -> Result<(Outcome, Option<error::Kind>)> {
        let Build { project, request, destinations, .. } = self.build;
        let job = jobs::find(project, &node.name)?;
        let opening = Session::open(project.clone(), self.connections, tenant.clone(), job.clone());
        let session = Arc::new(self.stop.guard(opening).await?);
        let request = Request {
            sets: self.build.sets_of(&node.name),
            regions: if job.abilities().is_regional { request.regions.clone() } else { Vec::new() },
            detail: destinations.detail_for(&*job),
            ..request.clone()
        };
        let mut report = run::execute(&job, &session, &request, self.stop).await?;
        let of_files = match self.stop.reason() {
            Some(_) => None,
            None => destinations.write(&session.tenant, &*job, &mut report),
        };
        Ok((Outcome::Ran(report.into()), of_files))
    }
}
