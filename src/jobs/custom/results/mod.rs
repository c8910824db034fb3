//! Turns the rows of a user's steps into a change set.
//!
//! [`Pending`] gives each row to the results that have its node. A result is `collected` beside what its nodes hold,
//! and `relationships` and `communities` need more work once all rows are there. `shown` gives a change set as rows.

mod collected;
mod communities;
mod relationships;
mod shown;
mod step;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use self::collected::Collected;
pub use self::shown::{comparable, rows, table};
use self::step::ResultStep;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::Result;
use crate::project::manifest::{Manifest, step_name};
use crate::results::{ChangeSet, Item, Kind, Shape, Standing};
use crate::run::Context;
use crate::store::{Among, NODES_A_QUERY, Partition, Stored};
use crate::text;

/// How many rows about unknown nodes are kept, so that an error can show one of them.
const ROWS_KEPT: usize = 1_000;

/// A job's results on one partition, while their rows arrive.
pub struct Pending {
    /// Each result, with the index of its step.
    results: Vec<(usize, Collected)>,
    /// For each step, the node ids in rows that are about no node of its results.
    unknown: BTreeMap<usize, Vec<i64>>,
    /// The first of those rows as text, by node id.
    unknown_rows: HashMap<i64, String>,
}

/// What the tenant's nodes that lie in no region hold of each result, by the name of its sheet. Each region is offered
/// all of it, and the runner leaves it only what that region wrote.
#[derive(Default)]
struct Unplaced(HashMap<String, Vec<Stored>>);

impl Unplaced {
    async fn read(context: &Context) -> Result<Self> {
        let mut found = Self::default();
        let Some(unplaced) = context.partition().unplaced() else { return Ok(found) };
        for shape in context.shapes() {
            if matches!(shape.kind, Kind::Properties(_) | Kind::Relationships { .. }) {
                let all = found.0.entry(shape.sheet_name()).or_default();
                unplaced.read(&shape, Among::Results, |stored| all.push(stored)).await?;
            }
        }
        Ok(found)
    }
}

impl Pending {
    /// Reads the nodes of each result, ready for its rows.
    pub async fn read(context: &Context, manifest: &Manifest) -> Result<Self> {
        let mut results = Vec::new();
        for (result, step) in
            manifest.results.iter().filter_map(|result| Some((result, manifest.step_of(result)?)))
        {
            let source = ResultStep(context.query(step_name(&manifest.steps[step].file)).statement);
            let shape = result.shape(&context.target.tenant.schema);
            results.push((step, Collected::read(&context.partition(), shape, result, source).await?));
        }
        Ok(Self { results, unknown: BTreeMap::new(), unknown_rows: HashMap::new() })
    }

    /// The partition's nodes of a label as they were read before the first step, if a result has that label.
    pub fn node_ids(&self, label: &str) -> Option<Vec<i64>> {
        let (_, result) = self.results.iter().find(|(_, result)| result.shape.nodes.label == label)?;
        Some(result.nodes.items.iter().map(|item| item.node).collect())
    }

    /// Takes a row of the step with this index, and returns whether that is the step of a result.
    pub fn take(&mut self, step: usize, row: &Row) -> Result<bool> {
        let (mut node, mut is_known) = (None, false);
        for (_, result) in self.results.iter_mut().filter(|(own, _)| *own == step) {
            is_known |= result.take(*node.insert(result.source.node_id(row, "node")?), row)?;
        }
        if let Some(node) = node.filter(|_| !is_known) {
            if self.unknown_rows.len() < ROWS_KEPT {
                let shown =
                    console::truncate_str(&Value::Map(row.values()?).to_string(), 200, "…").into_owned();
                self.unknown_rows.entry(node).or_insert(shown);
            }
            self.unknown.entry(step).or_default().push(node);
        }
        Ok(node.is_some())
    }

    /// Refuses rows about nodes that are not the partition's. Returns the number of the other unknown rows, whose
    /// nodes have joined the partition since it was read and get their result from the next run.
    async fn check_unknown(&self, partition: &Partition) -> Result<usize> {
        for (step, unknown) in &self.unknown {
            let results: Vec<_> =
                self.results.iter().filter(|(own, _)| own == step).map(|(_, result)| result).collect();
            for chunk in unknown.chunks(NODES_A_QUERY) {
                let mut newcomers = Vec::new();
                for result in &results {
                    let shape = Shape::bare(&result.shape.nodes);
                    partition.read(&shape, Among::Nodes(chunk), |found| newcomers.push(found.node)).await?;
                }
                newcomers.sort_unstable();
                let Some(&id) = chunk.iter().find(|id| newcomers.binary_search(id).is_err()) else {
                    continue;
                };
                let labels = results.iter().map(|result| &result.shape.nodes.label).unique().join("` or `");
                let wanted = format!(
                    "a `{labels}` of tenant `{}` in the region `{}`",
                    partition.target.tenant.name,
                    partition.name()
                );
                let row = self.unknown_rows.get(&id).map(String::as_str);
                return Err(results[0]
                    .source
                    .foreign(partition, &results[0].shape, "node", id, &wanted, row)
                    .await);
            }
        }
        Ok(self.unknown.values().map(Vec::len).sum())
    }

    /// Compares the rows with what is stored, and refuses any that must not be stored. Call it after the last row.
    pub async fn compare(self, context: &Context) -> Result<ChangeSet> {
        let partition = &context.partition();
        let mut overtaken = self.check_unknown(partition).await?;
        let mut set = ChangeSet::default();
        // Results that store their communities in the same property share them.
        let mut sharing: BTreeMap<String, Vec<Collected>> = BTreeMap::new();
        for (_, result) in self.results {
            let mut delta = match &result.shape.kind {
                Kind::Members { property } => {
                    sharing.entry(property.clone()).or_default().push(result);
                    continue;
                }
                Kind::Relationships { .. } => relationships::compare(context, result, &mut overtaken).await?,
                _ => result.nodes,
            };
            if !context.is_trial() {
                let unplaced = context.once_a_run(Unplaced::read(context)).await?;
                for stored in unplaced.0.get(&delta.shape.sheet_name()).into_iter().flatten() {
                    let item = Item { standing: Standing::Dropped, ..stored.item(&mut delta) };
                    delta.items.push(item);
                }
            }
            set.deltas.push(delta);
        }
        for results in sharing.into_values() {
            communities::compare(context, results, &mut set).await?;
        }
        let order: Vec<_> = context.shapes().iter().map(Shape::sheet_name).collect();
        set.deltas.sort_by_key(|delta| order.iter().position(|name| *name == delta.shape.sheet_name()));
        if overtaken > 0 {
            let rows = text::plural(overtaken, "row");
            context.warn(format!("{rows} left out, whose nodes have come or gone while the job computed"));
        }
        Ok(set)
    }
}
