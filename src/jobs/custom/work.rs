//! Runs a user's steps on one region, handing rows from one to the next.

use std::sync::Arc;

use async_trait::async_trait;

use super::{ESTIMATE, rows, tenancy};
use crate::coordination::Lease;
use crate::cypher::{self, Parameters, Query, Value, calls};
use crate::db::{self, Row, in_halves};
use crate::error::{Error, Result};
use crate::project::manifest::{Manifest, step_name};
use crate::results::picture::{Detail, Layer, Picture};
use crate::run::selection::Selection;
use crate::run::{Context, Work};
use crate::{geo, progress};

pub struct Steps {
    manifest: Arc<Manifest>,
    selection: Option<Arc<Selection>>,
    /// `$lon_scale` and the graphs' names.
    inputs: Parameters,
    bytes: u64,
    /// The last step's, if the next one takes them.
    rows: Vec<Value>,
}

impl Steps {
    pub async fn read(context: &Context, manifest: Arc<Manifest>) -> Result<Self> {
        let selection = if manifest.select.is_some() { Some(context.select().await?) } else { None };
        let mut work = Self { manifest, selection, inputs: Parameters::new(), bytes: 0, rows: Vec::new() };
        if work.is_empty() {
            return Ok(work);
        }
        if work.selection.is_some() {
            // Where no one scale fits, that of the middle is the least wrong.
            let middle = context.figure("latitude").and_then(|latitude| latitude.as_number()).unwrap_or(0.0);
            let fitting = context.figure("lon_scale").and_then(|scale| scale.as_number());
            work.inputs.insert("lon_scale".into(), fitting.unwrap_or(middle.to_radians().cos()).into());
        }
        if work.manifest.estimate.is_some() {
            context.step(ESTIMATE);
            let query = work.query(context, ESTIMATE);
            let rows = context.gds.read(&query).await?;
            let bytes = rows.first().map(|row| row.number("bytes")).transpose()?.flatten();
            let none = || Error::usage(format!("{} returned no `bytes`", query.statement.file()));
            work.bytes = bytes.ok_or_else(none)? as u64;
        }
        Ok(work)
    }

    /// A projection of no rows makes no graph, so no step could run.
    fn is_empty(&self) -> bool {
        self.selection.as_ref().is_some_and(|selection| selection.points.is_empty())
    }

    fn query(&self, context: &Context, step: &str) -> Query {
        let nodes = self.selection.iter().flat_map(|selection| &selection.points).map(|point| point.node);
        context.query(step).with_all(&self.inputs).with_list("nodes", nodes)
    }

    /// Runs the steps that write if there is a lease, and otherwise the others.
    async fn run(&mut self, context: &Context, lease: Option<&Lease>) -> Result<()> {
        let manifest = self.manifest.clone();
        for (at, step) in manifest.steps.iter().enumerate().filter(|(_, step)| step.writes == lease.is_some())
        {
            let name = step_name(&step.file);
            context.step(name);
            let feeds = manifest.steps.get(at + 1).is_some_and(|next| next.batch.is_some());
            let (query, mut results) = (self.query(context, name), Results { feeds, ..Results::default() });
            match (step.batch, lease) {
                (Some(size), _) => self.in_batches(context, lease, &query, size, &mut results).await?,
                (None, Some(lease)) if commits_by_itself(&query) => {
                    results.add(lease.write_unfenced(&context.gds, &query).await?.rows)?
                }
                (None, Some(lease)) => results.add(lease.write_once(&context.gds, &query).await?.rows)?,
                (None, None) => {
                    context.gds.each(&query, |row| results.take(&row)).await?;
                    results.end_statement();
                }
            }
            for (column, value) in results.figures {
                match context.has_figure(&column) {
                    true => context.note(&format!("{name}.{column}"), value),
                    false => context.note(&column, value),
                }
            }
            self.rows = results.rows;
            if let (Some(Value::Map(row)), Some(next)) = (self.rows.first(), manifest.steps.get(at + 1)) {
                let reader = context.query(step_name(&next.file)).statement;
                rows::check_columns(&reader, query.statement.file(), &Vec::from_iter(row.keys().cloned()))?;
            }
        }
        Ok(())
    }

    async fn in_batches(
        &self,
        context: &Context,
        lease: Option<&Lease>,
        query: &Query,
        size: usize,
        results: &mut Results,
    ) -> Result<()> {
        let send = |rows| async move {
            let query = query.clone().with_list("rows", rows);
            match lease {
                Some(lease) if commits_by_itself(&query) => {
                    Ok(lease.write_unfenced(&context.gds, &query).await?.rows)
                }
                Some(lease) => Ok(lease.write(&context.gds, &query).await?.rows),
                None => db::retrying(|| context.gds.read(&query)).await,
            }
        };
        progress::count(&context.bar, self.rows.len() as u64);
        for batch in self.rows.chunks(size) {
            in_halves(batch, send).await?.into_iter().try_for_each(|rows| results.add(rows))?;
            context.bar.inc(batch.len() as u64);
        }
        Ok(())
    }
}

/// GDS's write procedures, and APOC's periodic ones, open transactions of their own.
fn commits_by_itself(query: &Query) -> bool {
    let code = cypher::code(query.statement.text());
    calls::gds_calls(&code).iter().any(calls::Call::writes_back)
        || code.windows(3).any(|three| three[0].is("apoc") && three[2].is("periodic"))
}

/// What one step returned, over all its batches.
#[derive(Default)]
struct Results {
    /// The next step takes the rows.
    feeds: bool,
    rows: Vec<Value>,
    figures: Parameters,
    /// The running statement's first row, and the number of its rows.
    first: Parameters,
    count: usize,
}

impl Results {
    fn take(&mut self, row: &Row) -> Result<()> {
        if self.feeds {
            self.rows.push(Value::Map(row.values()?));
        } else if self.count == 0 {
            self.first = row.values()?;
        }
        self.count += 1;
        Ok(())
    }

    /// A single row enters the report, where the batches' integers add up.
    fn end_statement(&mut self) {
        let (first, count) = (std::mem::take(&mut self.first), std::mem::take(&mut self.count));
        for (column, value) in first.into_iter().filter(|_| count == 1) {
            let total = match (self.figures.get(&column), value) {
                (Some(Value::Integer(total)), Value::Integer(more)) => total.saturating_add(more).into(),
                (_, value) => value,
            };
            self.figures.insert(column, total);
        }
    }

    fn add(&mut self, rows: Vec<Row>) -> Result<()> {
        rows.iter().try_for_each(|row| self.take(row))?;
        self.end_statement();
        Ok(())
    }
}

#[async_trait]
impl Work for Steps {
    fn bytes(&self) -> u64 {
        self.bytes
    }

    async fn compute(&mut self, context: &Context) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.inputs
            .extend(self.manifest.graphs.iter().map(|name| (name.clone(), context.graph(name).into())));
        if let Some(selection) = self.selection.as_ref().filter(|_| self.manifest.steps[0].batch.is_some()) {
            self.rows = Vec::from_iter(selection.points.iter().map(|point| {
                let [longitude, latitude]: geo::Position = point.position;
                Value::map([
                    ("node", point.node.into()),
                    ("key", point.key.clone()),
                    ("latitude", latitude.into()),
                    ("longitude", longitude.into()),
                ])
            }));
        }
        self.run(context, None).await?;
        tenancy::check(context, &self.manifest, &self.inputs).await
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        if self.manifest.steps.iter().any(|step| commits_by_itself(&context.query(step_name(&step.file)))) {
            lease.outwait_procedures(&context.gds).await?;
        }
        self.run(context, Some(lease)).await
    }

    fn picture(self: Box<Self>, _: Detail) -> Picture {
        let selected = self.selection.iter().flat_map(|selection| &selection.points);
        let points = Vec::from_iter(selected.map(|point| point.position));
        let layer = Layer { name: "Selected".into(), count: points.len() as u64, points, ..Layer::default() };
        Picture { layers: vec![layer], ..Picture::default() }
    }
}
