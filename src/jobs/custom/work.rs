//! A user's job on one region: read what is stored, run the steps, and compare.

use std::sync::Arc;

use async_trait::async_trait;

use super::learning;
use super::results::{self, Pending};
use super::selected::Selected;
use super::spec::ESTIMATE;
use super::steps::Steps;
use crate::coordination::Lease;
use crate::coordination::ledger::Kept;
use crate::cypher::{Parameters, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::project::manifest::Manifest;
use crate::publish::Written;
use crate::results::picture::Detail;
use crate::results::{ChangeSet, Comparable, Nodes, Output, Shape, Table, packed};
use crate::run::{Context, Rows, Work};
use crate::store::Among;

/// The state of a user's job on one region, from reading its nodes to its change set.
pub struct Computation {
    steps: Steps,
    /// What the select step returned, if the job has one.
    selected: Option<Selected>,
    /// Collects the results' rows. It is `None` for a job without `[result]`, and under `gdsrun show`.
    pending: Option<Pending>,
    /// The memory that the job's graphs will need, or `None` if it has no estimate.
    bytes: Option<u64>,
    /// Whether the remaining steps are skipped, because the region has no nodes or a projection had no rows.
    is_empty: bool,
    /// The last reading step's rows, if they are wanted and there is no `pending` to hold them.
    table: Table,
    /// The fingerprints of those rows, which a sweep compares instead of the rows.
    fingerprints: Vec<(u64, u64)>,
    /// The models that the region is to keep, or `None` for those that it has.
    kept: Option<Kept>,
}

impl Computation {
    /// Reads the region's nodes and their stored result, and runs the estimate. Nothing is projected yet.
    pub async fn read(context: &Context, manifest: Arc<Manifest>) -> Result<Self> {
        let selected = if manifest.select.is_some() { Some(Selected::read(context).await?) } else { None };
        let mut pending = None;
        if !manifest.results.is_empty() && !context.is_a_show() {
            context.step("read");
            pending = Some(Pending::read(context, &manifest).await?);
        }
        let schema = &context.target.tenant.schema;
        let mut nodes = match &selected {
            Some(selected) => Some(selected.node_ids()),
            None => pending.as_ref().and_then(|pending| pending.node_ids(&schema.label)),
        };
        let takes_nodes = context.steps().iter().any(|step| step.placeholders.contains_key("nodes"));
        if nodes.is_none() && (manifest.has_partitions() || takes_nodes) {
            context.step("read");
            let (shape, ids) =
                (Shape::bare(&Nodes::new(&schema.label, &schema.key)), nodes.insert(Vec::new()));
            context.partition().read(&shape, Among::Region, |found| ids.push(found.node)).await?;
            ids.sort_unstable();
        }
        if selected.is_none()
            && let Some(nodes) = &nodes
        {
            context.figures(|figures| figures.points = Some(nodes.len() as u64));
            context.review_selection(nodes.len() as u64).await;
        }

        let mut inputs = Parameters::new();
        if let Some(place) = context.figures(|figures| figures.place) {
            // Where no single scale of longitude fits the region, that of its middle is the least wrong.
            let of_the_middle = place.latitude.unwrap_or(0.0).to_radians().cos();
            inputs.insert("lon_scale".into(), place.lon_scale.unwrap_or(of_the_middle).into());
        }
        let is_empty = nodes.as_ref().is_some_and(Vec::is_empty);
        if !is_empty {
            inputs.extend(learning::used(context, &manifest).await?);
            inputs.extend(learning::own(context, &manifest).await?);
        }
        let steps = Steps {
            manifest,
            nodes: nodes.unwrap_or_default(),
            inputs,
            rows: Vec::new(),
            scores: Parameters::new(),
        };
        let bytes = if is_empty { Some(0) } else { estimate(context, &steps).await? };
        Ok(Self {
            steps,
            selected,
            pending,
            bytes,
            is_empty,
            table: Table::default(),
            fingerprints: Vec::new(),
            kept: None,
        })
    }

    /// Runs the reading steps, and returns how many rows the results got.
    async fn run_reading_steps(&mut self, context: &Context) -> Result<u64> {
        let Self { steps, selected, pending, table, fingerprints, .. } = self;
        steps
            .inputs
            .extend(steps.manifest.graphs.iter().map(|name| (name.clone(), context.graph(name).into())));
        if let Some(selected) = selected.as_ref()
            && steps.manifest.steps[0].batch.is_some()
        {
            steps.rows = selected.rows();
        }
        let (last, keeps_rows) = (
            steps.manifest.last_reading_step(),
            context.detail() == Detail::Rows || context.tests_take_rows(),
        );
        let mut count = 0;
        let mut sink = |step: usize, row: &Row| {
            match pending {
                Some(pending) => count += u64::from(pending.take(step, row)?),
                None if Some(step) != last => {}
                None if keeps_rows => row.add_to(table)?,
                None if context.is_compared() => {
                    let values: Value = row.values()?.into_values().collect();
                    fingerprints.push((packed::fingerprint(packed::pack(&values)), 0));
                }
                None => {}
            }
            Ok(())
        };
        if !steps.read(context, &mut sink).await? {
            context.figures(|figures| figures.found_nothing = true);
            self.is_empty = true;
        }
        Ok(count)
    }
}

/// Runs the job's estimate step, if it has one, and returns its `bytes`.
async fn estimate(context: &Context, steps: &Steps) -> Result<Option<u64>> {
    if steps.manifest.estimate.is_none() {
        return Ok(None);
    }
    context.step(ESTIMATE);
    let query = steps.bind(context.query(ESTIMATE));
    let rows = context.read(ESTIMATE, &query).await?;
    let bytes = rows.first().map(|row| row.number("bytes")).transpose()?.flatten();
    let none = || Error::usage(format!("{} returned no `bytes`", query.statement.file()));
    Ok(Some(bytes.ok_or_else(none)? as u64))
}

#[async_trait]
impl Work for Computation {
    fn bytes(&self) -> Option<u64> {
        self.bytes
    }

    async fn compute(&mut self, context: &Context) -> Result<ChangeSet> {
        let rows = if self.is_empty { 0 } else { self.run_reading_steps(context).await? };
        let mut set = ChangeSet::default();
        if let Some(pending) = self.pending.take() {
            context.step("compare");
            context.note("rows", rows);
            set = pending.compare(context).await?;
        }
        let Steps { manifest, inputs, scores, .. } = &self.steps;
        // A night without data leaves the kept models.
        if !self.is_empty || manifest.keep.is_empty() || context.partition().is_retired() {
            let models = manifest.keep.iter().filter_map(|name| inputs.get(name)).map(Value::plain).collect();
            self.kept = Some(learning::report(context, models, scores).await?);
        }
        Ok(set)
    }

    fn kept_models(&self) -> Option<Kept> {
        self.kept.clone()
    }

    fn note_pending(&self, context: &Context, set: &ChangeSet) {
        let to_write =
            set.of_members().flat_map(|delta| delta.changes().filter(|item| delta.is_result(item.after)));
        context.note("written", if context.writes() { 0 } else { to_write.count() });
    }

    fn rows<'a>(&'a self, set: &'a ChangeSet) -> Rows<'a> {
        if set.deltas.is_empty() { self.table.maps() } else { results::rows(&set.deltas) }
    }

    fn note_written(&mut self, context: &Context, written: &Written) {
        if !self.steps.manifest.results.is_empty() {
            context.note("written", written.set);
        }
    }

    async fn run_writing_steps(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        if self.is_empty { Ok(()) } else { self.steps.write(context, lease).await }
    }

    fn output(self: Box<Self>, context: &Context, set: ChangeSet) -> Output {
        let mut output = Output::from(self.table);
        if set.deltas.is_empty() {
            output.comparable = context.is_compared().then_some(Comparable::Rows(self.fingerprints));
        } else {
            output.comparable = context.is_compared().then(|| results::comparable(&set.deltas));
            if context.detail() == Detail::Rows {
                output.table = results::table(&set.deltas);
            }
        }
        if let Some(selected) = self.selected.filter(|_| context.detail() >= Detail::Places) {
            output.picture = selected.picture();
        }
        output
    }
}
