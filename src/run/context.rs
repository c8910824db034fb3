//! All that a job is given to work on one region.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indicatif::ProgressBar;
use tokio::sync::OnceCell;

use super::Mode;
use super::census::Tally;
use super::diagnosis::Diagnosis;
use super::execute::Run;
use super::report::{Notes, RegionReport};
use super::selection::Selection;
use super::step::{SELECT, Step};
use crate::coordination::Scope;
use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::error::Result;
use crate::project::{Extent, Target};
use crate::results::picture::Detail;
use crate::{progress, text};

/// It owns the region's connections, which close with it.
pub struct Context {
    pub target: Target,
    pub data: Db,
    pub gds: Db,
    pub bar: ProgressBar,
    pub(super) steps: Vec<Step>,
    pub(super) run: Arc<Run>,
    pub(super) scope: Arc<Scope>,
    pub(super) notes: Arc<Mutex<Notes>>,
    pub(super) diagnosis: OnceCell<Diagnosis>,
}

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

    /// Whether anyone will look at the work's picture.
    pub fn wants_picture(&self) -> bool {
        self.run.request.picture != Detail::Nothing
    }

    /// The key of the region's `GdsrunRegion` node.
    pub fn region_key(&self) -> String {
        self.run.ledger.region_key(&self.target.region.name)
    }

    /// A step's statement, bound to all but the job's own inputs.
    pub fn query(&self, step: &str) -> Query {
        let step = self.steps.iter().find(|known| known.declaration.name == step);
        step.expect("a job asks only for steps that it has declared")
            .query
            .clone()
            .with_all(&self.run.parameters)
    }

    /// `select.cypher` for the whole tenant, with this region's settings.
    pub fn select_everywhere(&self) -> Result<Query> {
        let step = super::selection::declaration()
            .render(&self.run.session.project, &self.target.over(Extent::Everything))?;
        Ok(step.query.with_all(&self.run.parameters))
    }

    /// The Jinja variables for the runner's own statements, in which no setting of the job hides a schema name.
    pub(super) fn schema_variables(&self) -> serde_json::Map<String, serde_json::Value> {
        let mut variables = self.target.variables();
        if let serde_json::Value::Object(schema) = serde_json::json!(self.target.tenant.schema) {
            variables.extend(schema);
        }
        if !self.has_tenants() {
            variables.insert("tenant".into(), false.into());
        }
        variables
    }

    /// A name for a graph, which is dropped at the latest when the region ends.
    pub fn graph(&self, purpose: &str) -> String {
        self.scope.graph(purpose)
    }

    /// Frees a graph's memory early.
    pub async fn drop_graph(&self, name: &str) -> Result<()> {
        self.scope.drop_graph(&self.gds, name).await
    }

    /// Reads the region's nodes, and notes their number and what follows from their latitude.
    pub async fn select(&self) -> Result<Arc<Selection>> {
        self.step(SELECT);
        let (query, region) = (self.query(SELECT), &self.target.region);
        let progress = |count| self.bar.set_message(format!("{SELECT}: {}", text::plural(count, "point")));
        let read = async {
            let room = self.room_to_pack().await?;
            let query = match room {
                Some(_) => query.packed(&["node", "key", "latitude", "longitude", "cluster_id"])?,
                None => query.clone(),
            };
            let selection = Selection::read(&self.data, &query, region, progress).await;
            if let Some(room) = room {
                room.release().await;
            }
            let selection = selection?;
            self.check_selected(selection.points.iter().map(|point| point.node)).await?;
            Result::<_>::Ok(Arc::new(selection))
        };
        let selection = match &self.run.session.memo {
            None => read.await?,
            Some(memo) => {
                let key = format!("{:?}", (query.statement.text(), &query.parameters));
                let known = memo.lock().await.remove(&region.name).filter(|(known, _)| *known == key);
                let selection = if let Some((_, known)) = known { known } else { read.await? };
                memo.lock().await.insert(region.name.clone(), (key, selection.clone()));
                selection
            }
        };
        let mut tally = Tally::default();
        selection.points.iter().for_each(|point| tally.add(point.position));
        self.note_tally(&tally);
        self.note("invalid", selection.invalid);
        self.review(&selection).await;
        Ok(selection)
    }

    /// Whether the step is as gdsrun ships it.
    pub fn is_built_in(&self, step: &str) -> bool {
        self.steps.iter().any(|known| known.declaration.name == step && !known.is_users)
    }

    pub fn note_tally(&self, tally: &Tally) {
        let derived = tally.derived(&self.target);
        self.note("points", tally.points);
        self.note("latitude", derived.latitude);
        self.note("lon_scale", derived.lon_scale);
        self.note("cutoff", derived.cutoff);
    }

    /// Starts the clock of the next step.
    pub fn step(&self, name: &str) {
        #[cfg(debug_assertions)]
        assert!(std::env::var("GDSRUN_PANIC_AT").as_deref() != Ok(name), "a test asked for this panic");
        self.notes().step(Some(name));
        progress::spin(&self.bar);
        self.bar.set_message(name.to_owned());
    }

    /// Puts a figure in the report.
    pub fn note(&self, figure: &str, value: impl Into<Value>) {
        self.notes().figures.insert(figure.into(), value.into());
    }

    pub fn figure(&self, name: &str) -> Option<Value> {
        self.notes().figures.get(name).cloned()
    }

    /// Whether a region's report has a field of this name already.
    pub fn has_figure(&self, name: &str) -> bool {
        RegionReport::FIELDS.contains(&name) || self.figure(name).is_some()
    }

    pub fn warn(&self, warning: String) {
        tracing::warn!("{}: {warning}", self.target.region.name);
        self.notes().warnings.push(warning);
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
