//! A user's job on one region: read what is stored, run the steps, and store the difference.

use std::sync::Arc;

use async_trait::async_trait;

use super::selected::Selected;
use super::spec::ESTIMATE;
use super::steps::Steps;
use super::tenancy;
use crate::coordination::Lease;
use crate::cypher::Parameters;
use crate::db::Row;
use crate::error::{Error, Result};
use crate::project::manifest::{Manifest, step_name};
use crate::results::guard::Removal;
use crate::results::picture::Detail;
use crate::results::{self, Comparable, Output, Pending, Table, fingerprint};
use crate::run::{Context, Rows, Work};
use crate::text;

/// The state of a user's job on one region, from reading its nodes to writing its result.
pub struct Computation {
    steps: Steps,
    /// What the select step returned, if the job has one.
    selected: Option<Selected>,
    /// Collects the result's rows and compares them with what is stored. It is `None` for a job without
    /// `[result]`, and under `gdsrun show`.
    pending: Option<Box<dyn Pending>>,
    /// The memory that the job's graphs will need, or `None` if it has no estimate.
    bytes: Option<u64>,
    /// Whether the remaining steps are skipped, because the region has no nodes or a projection had no rows.
    is_empty: bool,
    /// How much of the stored result the write would remove, for the removal guard.
    removal: Option<Removal>,
    /// How many rows differ from what is stored.
    to_write: u64,
    /// The last reading step's rows, if they are wanted and there is no `pending` to hold them.
    table: Table,
    /// The fingerprints of those rows, which a sweep compares instead of the rows.
    fingerprints: Vec<(u64, u64)>,
}

impl Computation {
    /// Reads the region's nodes and their stored result, and runs the estimate. Nothing is projected yet.
    pub async fn read(context: &Context, manifest: Arc<Manifest>) -> Result<Self> {
        let selected = if manifest.select.is_some() { Some(Selected::read(context).await?) } else { None };
        let pending = read_pending(context, &manifest).await?;
        let nodes = match (&selected, &pending) {
            (Some(selected), _) => Some(selected.node_ids()),
            (None, Some(pending)) => Some(pending.node_ids()),
            (None, None) if manifest.has_partitions() => {
                context.step("read");
                Some(results::read_node_ids(&context.partition()).await?)
            }
            (None, None) => None,
        };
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
        let steps = Steps { manifest, nodes: nodes.unwrap_or_default(), inputs, rows: Vec::new() };
        let bytes = if is_empty { Some(0) } else { estimate(context, &steps).await? };
        Ok(Self {
            steps,
            selected,
            pending,
            bytes,
            is_empty,
            removal: None,
            to_write: 0,
            table: Table::default(),
            fingerprints: Vec::new(),
        })
    }

    /// Runs the reading steps, and returns how many rows the last one gave.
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
        let wanted = context.wanted();
        let mut count = 0;
        let mut sink = |row: &Row| {
            count += 1;
            match pending {
                Some(pending) => pending.take(row)?,
                None if wanted.table || wanted.rows => table.push_row(row)?,
                None if wanted.comparable => fingerprints.push((fingerprint(row.values()?.values()), 0)),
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

/// Reads the stored result that the last reading step's rows will be compared with, if the job has one.
async fn read_pending(context: &Context, manifest: &Manifest) -> Result<Option<Box<dyn Pending>>> {
    if context.is_a_show() {
        return Ok(None);
    }
    let (Some(result), Some(last)) = (&manifest.result, manifest.last_reading_step()) else {
        return Ok(None);
    };
    context.step("read");
    let kind = result.kind(&context.target.tenant.schema);
    let source = context.query(step_name(&manifest.steps[last].file));
    results::read_pending(context.partition(), kind, source.statement, context.wanted()).await.map(Some)
}

/// Runs the job's estimate step, if it has one, and returns its `bytes`.
async fn estimate(context: &Context, steps: &Steps) -> Result<Option<u64>> {
    if steps.manifest.estimate.is_none() {
        return Ok(None);
    }
    context.step(ESTIMATE);
    let query = steps.query(context, ESTIMATE);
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

    async fn compute(&mut self, context: &Context) -> Result<()> {
        let rows = if self.is_empty { 0 } else { self.run_reading_steps(context).await? };
        if let Some(pending) = &mut self.pending {
            context.step("compare");
            context.note("rows", rows);
            let difference = pending.compare().await?;
            if difference.overtaken > 0 {
                let rows = text::plural(difference.overtaken, "row");
                context
                    .warn(format!("{rows} left out, whose nodes have come or gone while the job computed"));
            }
            for warning in difference.warnings {
                context.warn(warning);
            }
            if !context.is_trial() {
                self.removal = Some(difference.removal);
                self.to_write = difference.to_write;
                context.note("written", if context.writes() { 0 } else { self.to_write });
            }
        }
        if self.is_empty || context.is_a_show() {
            return Ok(());
        }
        tenancy::check(context, &self.steps.manifest, &self.steps.inputs).await
    }

    fn rows(&self) -> Rows<'_> {
        self.pending.as_ref().map_or_else(|| self.table.maps(), |pending| pending.rows())
    }

    fn removal(&self) -> Option<Removal> {
        self.removal
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        if let Some(pending) = &self.pending {
            context.step("write");
            let written = pending.write(context.writer(lease)).await?;
            context.note("written", written);
            if written < self.to_write {
                let missed = text::plural(self.to_write - written, "row");
                context.warn(format!("{missed} not written, whose nodes have been deleted, changed or moved since they were read"));
            }
        }
        if self.is_empty { Ok(()) } else { self.steps.write(context, lease).await }
    }

    fn output(self: Box<Self>, context: &Context) -> Output {
        let comparable = if context.is_trial() { Some(Comparable::Rows(self.fingerprints)) } else { None };
        let selected = self.selected;
        let output = self.pending.map_or(Output { comparable, ..self.table.into() }, Pending::output);
        match selected {
            Some(selected) if context.detail() >= Detail::Places => {
                Output { picture: selected.picture(), ..output }
            }
            _ => output,
        }
    }
}
