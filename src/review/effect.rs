//! Measures what an edit does to the results, for `diff --results`. Both versions of each changed job run
//! without writing, on the same data and stored result, and with the same `$now`.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::diff::ChangeGroup;
use crate::error::{Error, Result};
use crate::output::results::{Destination, Results};
use crate::project::{Project, Tenant};
use crate::results::{Comparable, Comparison};
use crate::run::report::Report;
use crate::run::tenants::Tenants;
use crate::run::{Connections, Job, Request, Session, execute};
use crate::stop::Stop;
use crate::{jobs, text};

/// How the result of one job, tenant and region differs between the two versions.
#[derive(Serialize)]
pub struct Effect {
    pub job: String,
    pub tenant: String,
    pub region: String,
    #[serde(flatten)]
    pub comparison: Comparison,
}

/// The two versions of a project, and what is needed to run their jobs.
pub struct Trials<'a> {
    /// The project at the earlier commit, or `None` if it could not be opened.
    pub before: Option<&'a Arc<Project>>,
    pub after: &'a Arc<Project>,
    pub connections: &'a Arc<Connections>,
    pub request: Request,
    /// The file in which to draw both results, if `--map` names one.
    pub map: Option<&'a Destination>,
    pub stop: &'a Stop,
}

/// The result of running one version of a job for one tenant.
struct TrialResult {
    job: Arc<dyn Job>,
    tenant: Arc<Tenant>,
    report: Report,
}

/// Returns the names of the jobs that have changed and still exist in `project`.
pub fn jobs<'a>(project: &Project, groups: &'a [ChangeGroup]) -> BTreeSet<&'a str> {
    groups
        .iter()
        .map(|group| group.job.as_str())
        .filter(|name| project.jobs().any(|job| job == *name))
        .collect()
}

impl Trials<'_> {
    /// Runs both versions of each changed job, for each of `tenants` that the change affects.
    pub async fn effects(&self, groups: &[ChangeGroup], tenants: &Tenants) -> Result<Vec<Effect>> {
        let mut effects = Vec::new();
        for name in jobs(self.after, groups) {
            let job = jobs::find(self.after, name)?;
            for tenant in tenants.of_job(self.after, self.connections, &*job).await? {
                if groups
                    .iter()
                    .any(|group| group.job == name && group.concerns(&tenant.name, tenant.declared))
                {
                    effects.extend(self.of_tenant(name, tenant).await?);
                }
            }
        }
        Ok(effects)
    }

    async fn of_tenant(&self, job: &str, tenant: Tenant) -> Result<Vec<Effect>> {
        let name = tenant.name.clone();
        let mut after = self
            .tried(self.after, job, tenant)
            .await
            .map_err(|error| error.within(format_args!("{job} for {name}")))?;
        let mut before = None;
        if let Some(project) = self.before.filter(|project| project.jobs().any(|known| known == job)) {
            // A failure of the earlier version is only a warning, since the change under review may be the
            // one that fixes the job.
            match async { self.tried(project, job, project.tenant(Some(&name))?).await }.await {
                Ok(tried) => before = Some(tried),
                Err(error) if error.kind == crate::error::Kind::Later || self.stop.reason().is_some() => {
                    return Err(error);
                }
                Err(error) => tracing::warn!(
                    "the earlier {job} fails for {name}, so all its rows count as added: {}",
                    error.message
                ),
            }
        }

        let regions = |tried: &TrialResult| {
            tried.report.regions.iter().map(|region| region.name.clone()).collect::<Vec<_>>()
        };
        let mut names = regions(&after);
        let vanished: Vec<_> = before.iter().flat_map(regions).filter(|name| !names.contains(name)).collect();
        names.extend(vanished);
        let effects: Vec<_> = names
            .into_iter()
            .map(|region| {
                let [old, new] = [before.as_ref(), Some(&after)].map(|tried| tried?.result(&region));
                Effect {
                    job: job.into(),
                    tenant: name.clone(),
                    comparison: Comparable::compare(old, new),
                    region,
                }
            })
            .collect();
        if let Some(map) = self.map
            && after.job.abilities().has_map()
        {
            map.named(job, &name)
                .write_comparison(before.as_mut().map(TrialResult::results).as_ref(), &after.results())?;
        }
        Ok(effects)
    }

    /// Runs one version of a job without writing. Fails if any of its regions fails.
    async fn tried(&self, project: &Arc<Project>, name: &str, tenant: Tenant) -> Result<TrialResult> {
        let job = jobs::find(project, name)?;
        let session = Arc::new(
            self.stop.guard(Session::open(project.clone(), self.connections, tenant, job.clone())).await?,
        );
        let request = Request {
            is_compared: true,
            sets: job.for_the_whole_result(),
            detail: self.map.map(|map| map.detail_for(&*job)).unwrap_or_default(),
            ..self.request.clone()
        };
        let report = execute(&job, &session, &request, self.stop).await?;
        let errors = report.regions.iter().filter_map(|region| region.error.as_ref());
        match errors.max_by_key(|error| error.kind) {
            Some(error) => Err(Error::clone(error)),
            None => Ok(TrialResult { job, tenant: session.tenant.clone(), report }),
        }
    }
}

impl TrialResult {
    fn result(&self, region: &str) -> Option<&Comparable> {
        self.report.regions.iter().find(|known| known.name == region)?.output.comparable.as_ref()
    }

    fn results(&mut self) -> Results<'_> {
        Results::of_run(&self.tenant, &*self.job, &mut self.report)
    }
}

impl Effect {
    pub const HEADER: [&str; 8] =
        ["job", "tenant", "region", "rows", "added", "removed", "altered", "communities"];

    /// Returns the effect as a table row, whose columns match [`Self::HEADER`].
    pub fn cells(&self) -> Vec<String> {
        let Comparison { rows, added, removed, altered, communities, .. } = &self.comparison;
        let communities = communities.as_ref().map_or("-".into(), |all| {
            let [before, after, kept, split, merged] =
                [all.before, all.after, all.kept, all.split, all.merged].map(text::count);
            format!("{before} to {after}: {kept} kept, {split} split, {merged} merged")
        });
        let names = [&self.job, &self.tenant, &self.region].map(String::clone);
        names
            .into_iter()
            .chain([*rows, *added, *removed, *altered].map(text::count))
            .chain([communities])
            .collect()
    }
}
