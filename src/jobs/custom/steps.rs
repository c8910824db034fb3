//! Runs a user's steps on one region, handing rows from one to the next.

use std::sync::Arc;

use super::{learning, rows, tenancy};
use crate::coordination::{self, Lease};
use crate::cypher::{self, Parameters, Query, Value, calls};
use crate::db::{self, Row};
use crate::error::Result;
use crate::progress;
use crate::project::manifest::{Manifest, step_name};
use crate::run::Context;

/// A callback that receives each row of a reading step, with that step's index.
pub type Sink<'a> = &'a mut (dyn FnMut(usize, &Row) -> Result<()> + Send);

/// A job's steps on one region, with the parameters that they get.
pub struct Steps {
    pub manifest: Arc<Manifest>,
    /// The ids of the region's nodes, which steps get as `$nodes`.
    pub nodes: Vec<i64>,
    /// The other parameters that every step gets: `$lon_scale`, and the names of graphs, pipelines and models.
    pub inputs: Parameters,
    /// The previous step's rows, if the next step takes them in batches as `$rows`.
    pub rows: Vec<Value>,
    /// The numbers that the training steps have returned, by the names of their figures.
    pub scores: Parameters,
}

/// What one step returned, over all its batches.
#[derive(Default)]
struct StepOutput {
    /// Whether the next step takes the rows. Only then are they kept in `rows`.
    feeds: bool,
    rows: Vec<Value>,
    /// The values for the report, from the statements that returned exactly one row.
    figures: Parameters,
    /// The first row of the statement that is running.
    first: Parameters,
    /// How many rows that statement has returned so far.
    count: usize,
}

impl Steps {
    /// Binds every parameter of a step but `$rows`.
    pub fn bind(&self, query: Query) -> Query {
        query.with_all(&self.inputs).with_list("nodes", self.nodes.iter().copied())
    }

    /// Runs the reading steps. For a job with a result, it stops and returns `false` if a step projected no
    /// graph because it had no rows.
    pub async fn read(&mut self, context: &Context, sink: Sink<'_>) -> Result<bool> {
        let manifest = self.manifest.clone();
        for (at, step) in manifest.steps.iter().enumerate().filter(|(_, step)| !step.writes) {
            let name = step_name(&step.file);
            let is_last = manifest.last_reading_step() == Some(at);
            context.step(name);
            let query = self.bind(context.query(name));
            let mut returned = self.returned_by(at);
            let mut take = |returned: &mut StepOutput, row: &Row| {
                sink(at, row)?;
                returned.take(row)
            };
            match step.batch {
                None => {
                    // A training runs to its end even if its run dies, and then needs its place in the catalog.
                    context.gds.add_tag("trains", Value::from_iter(learning::trained_by(&query.statement)));
                    context.each(name, &query, |row| take(&mut returned, &row)).await?;
                    returned.end_statement();
                }
                Some(size) => {
                    let query = &query;
                    let send = |rows| {
                        db::retrying(move || async move {
                            context.read(name, &query.clone().with_list("rows", rows)).await
                        })
                    };
                    progress::count(&context.bar, self.rows.len() as u64);
                    for batch in self.rows.chunks(size) {
                        for rows in db::in_halves(batch, send).await? {
                            for row in &rows {
                                take(&mut returned, row)?;
                            }
                            returned.end_statement();
                        }
                        context.bar.inc(batch.len() as u64);
                    }
                }
            }
            tenancy::check(context, &query.statement, &self.inputs).await?;
            // A result that happens to have one row must not appear among the report's figures.
            if manifest.results.iter().any(|result| manifest.step_of(result) == Some(at)) {
                returned.figures.clear();
            }
            self.finish(context, at, &query, returned)?;
            if !manifest.results.is_empty()
                && !is_last
                && self.has_projected_nothing(context, at, &query).await?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Runs the writing steps under the region's lease.
    pub async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()> {
        let manifest = self.manifest.clone();
        let writing = || manifest.steps.iter().enumerate().filter(|(_, step)| step.writes);
        if writing().any(|(_, step)| commits_by_itself(&context.query(step_name(&step.file)))) {
            lease.outwait_procedures(&context.gds).await?;
        }
        for (at, step) in writing() {
            let name = step_name(&step.file);
            context.step(name);
            let query = self.bind(context.fenced(name)?);
            let mut returned = self.returned_by(at);
            let is_unfenced = commits_by_itself(&query);
            let is_batched = step.batch.is_some();
            let send = |rows: &[Value]| {
                let query = query.clone().with_list("rows", rows.iter().filter(|_| is_batched));
                async move {
                    match (is_unfenced, is_batched) {
                        (true, _) => lease.write_unfenced(&context.gds, &query).await,
                        (false, true) => lease.write(&context.gds, &query).await,
                        (false, false) => lease.write_once(&context.gds, &query).await,
                    }
                }
            };
            let batches = step.batch.map_or(vec![&[][..]], |size| self.rows.chunks(size).collect());
            if is_batched {
                progress::count(&context.bar, self.rows.len() as u64);
            }
            for batch in batches {
                let outcomes =
                    if is_batched { db::in_halves(batch, send).await? } else { vec![send(batch).await?] };
                for outcome in outcomes {
                    for row in &outcome.rows {
                        context.observe(name, row)?;
                        returned.take(row)?;
                    }
                    returned.end_statement();
                }
                context.bar.inc(batch.len() as u64);
            }
            self.finish(context, at, &query, returned)?;
        }
        Ok(())
    }

    /// An empty record for the output of the step at this index.
    fn returned_by(&self, at: usize) -> StepOutput {
        StepOutput {
            feeds: self.manifest.steps.get(at + 1).is_some_and(|next| next.batch.is_some()),
            ..StepOutput::default()
        }
    }

    /// Reports a step's figures, and keeps its rows for the next.
    fn finish(&mut self, context: &Context, at: usize, query: &Query, returned: StepOutput) -> Result<()> {
        let name = step_name(&self.manifest.steps[at].file);
        let is_training = !learning::trained_by(&query.statement).is_empty();
        for (column, value) in returned.figures {
            // A column gets its step's name as a prefix if its own is taken.
            let figure = if context.has_figure(&column) { format!("{name}.{column}") } else { column };
            if is_training && value.as_number().is_some() {
                self.scores.insert(figure.clone(), value.clone());
            }
            context.note(&figure, value);
        }
        self.rows = returned.rows;
        if let (Some(Value::Map(row)), Some(next)) = (self.rows.first(), self.manifest.steps.get(at + 1)) {
            let reader = context.query(step_name(&next.file)).statement;
            rows::check_columns(&reader, query.statement.file(), &row.keys().cloned().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// Whether the step failed to create a graph that a later step needs. GDS creates none from no rows.
    async fn has_projected_nothing(&self, context: &Context, at: usize, query: &Query) -> Result<bool> {
        let code = cypher::code(query.statement.text());
        let is_needed = |graph: &String| {
            self.manifest.steps[at + 1..]
                .iter()
                .any(|later| context.query(step_name(&later.file)).statement.uses(graph))
        };
        let projected =
            calls::gds_calls(&code).into_iter().filter(|call| call.creates_graph() && !call.is_procedure);
        let parameters = projected.filter_map(|call| match call.arguments.first() {
            Some([graph]) => Some(graph.name()),
            _ => None,
        });
        let names: Vec<_> = parameters
            .filter(is_needed)
            .filter_map(|graph| self.inputs.get(&graph).map(Value::plain))
            .collect();
        if names.is_empty() {
            return Ok(false);
        }
        let present = coordination::graphs(&context.gds).await?;
        Ok(names.iter().any(|name| !present.iter().any(|graph| graph.name == *name)))
    }
}

/// Whether the statement calls a procedure that opens transactions of its own, as GDS's write procedures and
/// APOC's periodic ones do. The lease cannot stop such writes from committing.
fn commits_by_itself(query: &Query) -> bool {
    let code = cypher::code(query.statement.text());
    calls::gds_calls(&code).iter().any(calls::Call::writes_back)
        || code.windows(3).any(|three| three[0].is("apoc") && three[2].is("periodic"))
}

impl StepOutput {
    fn take(&mut self, row: &Row) -> Result<()> {
        if self.feeds {
            self.rows.push(Value::Map(row.values()?));
        } else if self.count == 0 {
            self.first = row.values()?;
        }
        self.count += 1;
        Ok(())
    }

    /// Ends one statement or batch. If it returned exactly one row, that row's values become figures of the
    /// report. Integers add up over the batches, and any other value replaces the one before.
    fn end_statement(&mut self) {
        let first = std::mem::take(&mut self.first);
        let count = std::mem::take(&mut self.count);
        if count != 1 {
            return;
        }
        for (column, value) in first {
            let total = match (self.figures.get(&column), value) {
                (Some(Value::Integer(total)), Value::Integer(more)) => total.saturating_add(more).into(),
                (_, value) => value,
            };
            self.figures.insert(column, total);
        }
    }
}
