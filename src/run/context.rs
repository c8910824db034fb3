//! All that a job is given to work on one region.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use chrono::{DateTime, FixedOffset, SubsecRound};
use indicatif::ProgressBar;
use serde_json::json;

use super::census::Tally;
use super::figures::Figures;
use super::report::{Notes, RegionReport};
use super::request::Mode;
use super::shared::Run;
use super::step::{self, Step};
use crate::coordination::Scope;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::error::Result;
use crate::project::Target;
use crate::results::communities::Holders;
use crate::results::picture::Detail;
use crate::results::{Kind, Shape};
use crate::store::{Partition, SharedHoldings};
use crate::{history, progress, text};

/// A job's view of the run while it works on one region. The context owns the region's connections, which
/// close when it is dropped.
pub struct Context {
    pub target: Target,
    /// The connection to the server that holds the data.
    pub data: Db,
    /// The connection to the server that runs GDS, which may be the same server.
    pub gds: Db,
    pub bar: ProgressBar,
    pub(super) steps: Vec<Step>,
    pub(super) tests: Vec<Step>,
    pub(super) run: Arc<Run>,
    pub(super) scope: Arc<Scope>,
    pub(super) notes: Arc<Mutex<Notes>>,
}

/// These methods describe the run, and give access to what it holds for the region.
impl Context {
    pub fn writes(&self) -> bool {
        self.run.request.mode == Mode::Write
    }

    pub fn is_plan(&self) -> bool {
        self.run.request.mode == Mode::Plan
    }

    pub fn is_trial(&self) -> bool {
        self.run.request.mode == Mode::Trial
    }

    /// Whether the caller compares the result with another.
    pub fn is_compared(&self) -> bool {
        self.is_trial() || self.run.request.is_compared
    }

    pub fn is_new_only(&self) -> bool {
        self.run.request.is_new_only
    }

    /// How long the history keeps what has been replaced.
    pub fn keep_history(&self) -> Duration {
        self.run.session.project.config.keep_history.0
    }

    /// For the holder at each of the `places`, the id that the history last knows its key with. That is `Some(None)` for a node
    /// that was in no group.
    pub async fn last_ids(
        &self,
        members: &Shape,
        holders: &impl Holders,
        places: &[usize],
    ) -> Result<Vec<Option<Option<String>>>> {
        let keys: Vec<_> = places.iter().map(|&place| holders.at(place).key).collect();
        let values = history::last_values(&self.data, &self.region_key(), members, &keys).await?;
        let id = |value: Value| (value != Value::Null).then(|| value.plain());
        Ok(values.into_iter().map(|value| value.map(id)).collect())
    }

    /// Whether the run only shows one step's rows.
    pub fn is_a_show(&self) -> bool {
        self.run.request.show.is_some()
    }

    /// How much of the result the caller needs.
    pub fn detail(&self) -> Detail {
        self.run.request.detail
    }

    /// Whether any test uses `$rows`, so that the job must keep its result's rows.
    pub fn tests_take_rows(&self) -> bool {
        self.tests.iter().any(|test| test.placeholders.contains_key("rows"))
    }

    /// Whether the user has passed `--explain`.
    pub fn explains(&self) -> bool {
        self.run.request.explain
    }

    /// Whether the user has passed `--recompute`.
    pub fn recomputes(&self) -> bool {
        self.run.request.recompute
    }

    /// A digest of the region's settings and Cypher.
    pub fn recipe(&self) -> String {
        let settings = &self.target.settings;
        text::digest(json!([settings.all(), settings.free(), step::fingerprint(&self.steps)]).to_string())
    }

    /// The time that the steps see as `$now`, to the second.
    pub fn now(&self) -> DateTime<FixedOffset> {
        self.run.request.now().trunc_subsecs(0)
    }

    /// The steps that the job takes in this region.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn shapes(&self) -> Vec<Shape> {
        self.run.session.shapes()
    }

    /// Whether a tenant property tells the job's nodes from other tenants'.
    pub fn has_tenants(&self) -> bool {
        self.run.session.has_tenants()
    }

    /// The key of the region's `GdsrunRegion` node.
    pub fn region_key(&self) -> String {
        self.run.ledger.region_key(&self.target.region.name)
    }

    /// The nodes whose result this region owns.
    pub fn partition(&self) -> Partition {
        let mut partition =
            Partition::new(self.data.clone(), self.target.clone(), self.has_tenants(), self.region_key());
        let completed_at = self.run.entries.completed_at(&self.target.region.name);
        // The holdings are those of one property on one label.
        let members = self.shapes().iter().filter(|shape| matches!(shape.kind, Kind::Members { .. })).count();
        if let (Some(holdings), Some(written_at), 1) = (&self.run.holdings, completed_at, members) {
            partition.shared_holdings =
                Some(SharedHoldings { holdings: holdings.clone(), written_at: written_at.into() });
        }
        partition
    }

    /// A name for a graph, pipeline or model, which is dropped at the latest when the region ends.
    pub fn graph(&self, purpose: &str) -> String {
        self.scope.name(purpose)
    }

    /// Frees a graph's memory early.
    pub async fn drop_graph(&self, name: &str) -> Result<()> {
        self.scope.drop_graph(&self.gds, name).await
    }

    /// Awaits `read`, unless another of the run's regions has read a value of this type already.
    pub async fn once_a_run<T: Any + Send + Sync>(
        &self,
        read: impl Future<Output = Result<T>>,
    ) -> Result<Arc<T>> {
        let cell = self.run.readings.lock().await.entry(TypeId::of::<T>()).or_default().clone();
        let found = cell.get_or_try_init(|| async { Result::Ok(Arc::new(read.await?) as _) }).await?;
        Ok(found.clone().downcast().expect("each cell holds the type that it is filed under"))
    }

    /// Awaits `read`, which runs `query`. The trials of a sweep reuse the result for as long as the query
    /// stays the same.
    pub async fn shared_reading<T: Any + Send + Sync>(
        &self,
        query: &Query,
        read: impl Future<Output = Result<T>>,
    ) -> Result<Arc<T>> {
        let Some(memo) = &self.run.session.memo else { return Ok(Arc::new(read.await?)) };
        let region = &self.target.region.name;
        let known = memo.lock().await.remove(region).filter(|(known, _)| known.is_same_as(query));
        let found = match known.and_then(|(_, found)| found.downcast().ok()) {
            Some(found) => found,
            None => Arc::new(read.await?),
        };
        memo.lock().await.insert(region.clone(), (query.clone(), found.clone()));
        Ok(found)
    }
}

/// These methods fill in the region's report.
impl Context {
    /// Starts the clock of the next step.
    pub fn step(&self, name: &str) {
        self.announce(name);
        tracing::info!(target: progress::STEPS, region = self.target.region.name, step = name);
        self.notes().clock.start(name);
    }

    /// Starts the clock of a step that runs beside others. It ends when the result is dropped.
    pub fn side_step<'a>(&'a self, name: &'a str) -> SideStep<'a> {
        self.announce(name);
        self.notes().clock.start_side_step(name);
        SideStep { context: self, name }
    }

    fn announce(&self, step: &str) {
        #[cfg(debug_assertions)]
        assert!(std::env::var("GDSRUN_PANIC_AT").as_deref() != Ok(step), "a test asked for this panic");
        progress::spin(&self.bar);
        self.bar.set_message(step.to_owned());
    }

    /// Reads or changes the runner's own figures.
    pub fn figures<T>(&self, visit: impl FnOnce(&mut Figures) -> T) -> T {
        visit(&mut self.notes().figures)
    }

    /// Notes the number of the region's nodes, and what follows from their latitude.
    pub fn note_tally(&self, tally: &Tally) {
        self.figures(|figures| {
            figures.points = Some(tally.points);
            figures.place = Some(tally.place(&self.target));
        });
    }

    /// Puts one of the job's own figures in the report.
    pub fn note(&self, figure: &str, value: impl Into<Value>) {
        self.notes().figures.of_the_job.insert(figure.into(), value.into());
    }

    /// Whether a region's report has, or will have, a field of this name.
    pub fn has_figure(&self, name: &str) -> bool {
        RegionReport::FIELDS.contains(&name)
            || self.run.session.job.columns().contains(&name)
            || Figures::RESERVED.contains(&name)
            || self.notes().figures.all().contains_key(name)
    }

    pub fn warn(&self, warning: String) {
        tracing::warn!("{}: {warning}", self.target.region.name);
        self.notes().warnings.push(warning);
    }

    pub(super) fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A guard that times a step which runs beside others. Dropping it ends the step.
pub struct SideStep<'a> {
    context: &'a Context,
    name: &'a str,
}

impl Drop for SideStep<'_> {
    fn drop(&mut self) {
        self.context.notes().clock.end_side_step(self.name);
    }
}
