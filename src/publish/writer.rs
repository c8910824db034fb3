//! Writes one batch of a delta, within a transaction that the caller ends.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use serde_json::json;

use super::belongings;
use super::plan::{Action, Phase};
use crate::coordination::Batch;
use crate::cypher::templates::runner;
use crate::cypher::{Query, Value};
use crate::error::{Error, Result};
use crate::results::packed::{self, NULL};
use crate::results::{Delta, Item, Kind};
use crate::store::{Among, Partition, Stored};
use crate::text;

/// A batch of this many nodes is an error if none is written. An edited write may skip a few nodes on purpose, but
/// hardly so many in a row.
const MANY_NODES: u64 = 100;

/// A step with which a job has one of its results written.
pub struct JobStep {
    pub query: Query,
    pub is_edited: bool,
}

/// All that is needed to write a region's results.
pub struct Writer {
    pub partition: Partition,
    /// The job's writing steps by their names.
    pub steps: BTreeMap<&'static str, JobStep>,
    /// Whether the nodes come from a selection that the user has edited.
    pub has_edited_selection: bool,
}

/// The statements of one phase, with the parameters that all its batches share.
pub(super) struct Statements<'a> {
    writer: &'a Writer,
    delta: &'a Delta,
    action: Action,
    /// The job's own step, if that writes the phase.
    step: Option<&'a JobStep>,
    /// The runner's statement, which for groups follows the job's step, and otherwise stands in for it.
    own: Query,
    /// The properties that `own` sets on a group or a relationship.
    properties: Vec<String>,
}

/// What writing one batch gave.
pub(super) struct Sent {
    pub items: usize,
    /// How many of the user's nodes or relationships were written.
    pub written: u64,
    pub corrections: Vec<Correction>,
    pub time: Duration,
}

/// What the database holds for an item, where an edited step has stored something else than it was given.
pub(super) struct Correction {
    pub item: usize,
    pub stored: Option<Vec<u8>>,
}

impl Writer {
    pub(super) fn step_of(&self, delta: &Delta) -> Option<&JobStep> {
        self.steps.get(delta.shape.step?.name)
    }

    /// Prepares a phase. A restore follows its nodes into any region, and sets every property of a group.
    pub(super) fn prepare<'a>(
        &'a self,
        delta: &'a Delta,
        phase: &Phase,
        is_restore: bool,
    ) -> Result<Statements<'a>> {
        let (shape, action) = (&delta.shape, phase.action);
        let mut step = self.step_of(delta);
        let mut properties = shape.properties();
        let file = match shape.kind {
            Kind::Groups { .. } if action == Action::Clear => {
                step = None;
                "delete_groups"
            }
            Kind::Groups { added, .. } => {
                properties.retain(|name| step.is_none() || is_restore || added.contains(&name.as_str()));
                "groups"
            }
            Kind::Relationships { .. } if action != Action::Create => "relationships",
            Kind::Relationships { .. } => {
                let values = phase.batches.iter().flatten().map(|&item| delta.value(delta.items[item].after));
                let names: BTreeSet<_> = values.flat_map(|value| value.into_entries().into_keys()).collect();
                properties = names.into_iter().collect();
                "relationships"
            }
            Kind::Nearest { .. } => {
                step = step.filter(|_| action == Action::Set);
                "unlink"
            }
            Kind::Properties(_) | Kind::Members { .. } => "properties",
        };
        // A member's id says which region owns it. Any other result is owned by the region in which its node lies.
        let partition = match self.partition.unplaced() {
            _ if is_restore || matches!(shape.kind, Kind::Members { .. }) => self.partition.everywhere(),
            Some(unplaced) if action == Action::Release => unplaced,
            _ => self.partition.clone(),
        };
        let verb = match action {
            Action::Create => "create",
            Action::Set => "update",
            Action::Clear | Action::Release => "delete",
        };
        let names = json!({ "properties": properties, "action": verb, "follows_a_step": step.is_some() });
        let own = partition.query(&format!("publish/{file}"), shape, names)?;
        Ok(Statements { writer: self, delta, action, step, own, properties })
    }
}

impl Statements<'_> {
    /// Writes the items at these places.
    pub async fn write(&self, batch: &mut Batch<'_>, places: &[usize]) -> Result<Sent> {
        let (start, items) = (Instant::now(), places.len());
        let mut places = places.to_vec();
        let mut written = 0;
        if self.delta.shape.is_groups() {
            self.write_groups(batch, &places).await?;
        } else {
            self.leave_out_taken(batch, &mut places).await?;
            written = self.write_nodes(batch, &places).await?;
        }
        let is_edited = self.step.is_some_and(|step| step.is_edited);
        let corrections = if is_edited { self.read_back(batch, &places, written).await? } else { Vec::new() };
        Ok(Sent { items, written, corrections, time: start.elapsed() })
    }

    fn items<'p>(&'p self, places: &'p [usize]) -> impl Iterator<Item = &'p Item> + Clone {
        places.iter().map(|&place| &self.delta.items[place])
    }

    fn nodes(&self, places: &[usize]) -> Value {
        self.items(places).map(|item| item.node).collect()
    }

    async fn write_groups(&self, batch: &mut Batch<'_>, places: &[usize]) -> Result<()> {
        let delta = self.delta;
        let ids = self.items(places).map(|item| delta.value(item.name));
        // A named group may be passing between two regions, of which one deletes its node and the other takes it.
        if matches!(delta.shape.kind, Kind::Groups { named_by: Some(_), .. }) {
            let locking = self.writer.partition.query("publish/lock_groups", &delta.shape, json!({}))?;
            batch.run(&locking.with_list("ids", ids.clone())).await?;
        }
        if self.action == Action::Clear {
            let ids: Value = ids.collect();
            belongings::keep(batch, &self.writer.partition, &delta.shape, &ids).await?;
            return batch.run(&self.own.clone().with("ids", ids)).await.map(drop);
        }
        let groups: Vec<_> =
            ids.zip(self.items(places).map(|item| delta.value(item.after).into_entries())).collect();
        if let (Some(step), Some(declared)) = (self.step, delta.shape.step) {
            let with_id = |(id, properties): &(Value, BTreeMap<_, _>)| {
                Value::Map(properties.clone().into_iter().chain([("id".into(), id.clone())]).collect())
            };
            batch
                .run(&step.query.clone().with_list(declared.parameters[0], groups.iter().map(with_id)))
                .await?;
        }
        if !self.properties.is_empty() {
            let group = |(id, all): &(Value, BTreeMap<String, Value>)| {
                let properties = self.properties.iter().map(|name| (name.as_str(), all.get(name).into()));
                Value::map([("id", id.clone()), ("properties", Value::map(properties))])
            };
            batch.run(&self.own.clone().with_list("groups", groups.iter().map(group))).await?;
        }
        Ok(())
    }

    /// Another region's run may have given a member its own id since it was read. A leaver is then left to that region.
    /// For any other member, nobody can tell which of the two runs has read the newer data, so this one gives way.
    async fn leave_out_taken(&self, batch: &mut Batch<'_>, places: &mut Vec<usize>) -> Result<()> {
        let (Kind::Members { property }, partition) = (&self.delta.shape.kind, &self.writer.partition) else {
            return Ok(());
        };
        if self.action != Action::Release && !partition.is_one_of_several() {
            return Ok(());
        }
        batch.run(&runner("publish/lock_nodes").with("nodes", self.nodes(places))).await?;
        let asking = partition.query("publish/taken", &self.delta.shape, json!({ "property": property }))?;
        let held = self.items(places).map(|item| self.delta.value(item.before));
        let asking = asking.with("nodes", self.nodes(places)).with_list("held", held);
        let taken: BTreeSet<i64> = batch.run(&asking).await?.get("taken")?;
        if self.action != Action::Release && !taken.is_empty() {
            return Err(Error::later(
                "another region's run has taken some of these nodes since this one read them",
            )
            .hint("run this region again; if this recurs, the selection gives one node to two regions"));
        }
        places.retain(|&place| !taken.contains(&self.delta.items[place].node));
        Ok(())
    }

    async fn write_nodes(&self, batch: &mut Batch<'_>, places: &[usize]) -> Result<u64> {
        let delta = self.delta;
        let (keys, other_keys): (Vec<_>, Vec<_>) = self.items(places).map(|item| delta.keys(item)).unzip();
        let others: Value =
            self.items(places).map(|item| Some(item.other).filter(|&other| other >= 0)).collect();
        // A link's value is its other end's key, and up to three properties.
        let width = if let Kind::Nearest { .. } = delta.shape.kind { 3 } else { self.properties.len() };
        let mut columns = vec![Vec::new(); width];
        for item in self.items(places) {
            let mut values = match (&delta.shape.kind, delta.value(item.after)) {
                (Kind::Members { .. }, id) => vec![id],
                (Kind::Nearest { .. }, link) => link.into_items().into_iter().skip(1).collect(),
                (_, Value::Map(mut all)) => {
                    self.properties.iter().map(|name| all.remove(name).into()).collect()
                }
                (_, values) => values.into_items(),
            }
            .into_iter();
            for column in &mut columns {
                column.push(Value::from(values.next()));
            }
        }
        let mut columns: Vec<_> = columns.into_iter().map(Value::List).collect();

        let mut writing;
        if let (Some(step), Some(declared)) = (self.step, delta.shape.step) {
            if delta.shape.link().is_some() {
                columns.splice(..0, [others, Value::List(other_keys)]);
            }
            writing = step.query.clone();
            for (name, column) in declared.parameters.iter().zip(columns) {
                writing = writing.with(name, column);
            }
        } else {
            writing = self.own.clone().with("others", others).with_list("other_keys", other_keys);
            let changes = |item: &Item| {
                let removed =
                    delta.value(item.before).into_entries().into_keys().map(|name| (name, Value::Null));
                Value::Map(removed.chain(delta.value(item.after).into_entries()).collect())
            };
            writing = writing
                .with_list("columns", columns)
                .with_list("relationships", self.items(places).map(|item| item.relationship))
                .with_list("values", self.items(places).map(changes));
        }
        let writing = writing.with("nodes", self.nodes(places)).with_list("keys", keys);
        let written: u64 = batch.run(&writing).await?.get("written")?;
        if let Some(step) = self.step.filter(|_| written == 0 && self.action != Action::Release) {
            let counting = runner("publish/count_nodes").with("nodes", self.nodes(places));
            let present: u64 = batch.run(&counting).await?.get("nodes")?;
            let is_the_selections_fault = !step.is_edited && self.writer.has_edited_selection;
            if present >= MANY_NODES || present > 0 && is_the_selections_fault && delta.shape.link().is_none()
            {
                let (file, nodes) = (writing.statement.file(), text::plural(present, "node"));
                return Err(Error::failed(format!("{file} matches none of a batch of {nodes}"))
                    .hint("it must test the same label, tenant and key that select.cypher returns"));
            }
        }
        Ok(written)
    }

    /// Reads what an edited step has stored, so that the history holds that and not what the step was given.
    async fn read_back(
        &self,
        batch: &mut Batch<'_>,
        places: &[usize],
        written: u64,
    ) -> Result<Vec<Correction>> {
        let (delta, shape) = (self.delta, &self.delta.shape);
        let nodes: Vec<_> = self.items(places).map(|item| item.node).collect();
        let reading = self.writer.partition.everywhere().reading(shape, Among::Nodes(&nodes))?;
        // A group's node may be new, so it is known only by its id.
        let identity =
            |node: i64, name: Vec<u8>| if shape.is_groups() { (0, name) } else { (node, Vec::new()) };
        let mut found = HashMap::new();
        for row in batch.run(&reading).await?.rows {
            let Stored { node, name, value, .. } = Stored::of(shape, &row)?;
            found.extend(value.map(|value| (identity(node, packed::pack(&name)), packed::pack(&value))));
        }
        // A step that writes nodes, and leaves nothing on any, keeps the result elsewhere. It has stored what it got.
        if found.is_empty() && written > 0 {
            return Ok(Vec::new());
        }
        let are_members = matches!(shape.kind, Kind::Members { .. });
        let correction = |(&place, item): (&usize, &Item)| {
            let stored = found.remove(&identity(item.node, delta.bytes(item.name).to_vec()));
            let stored = stored.or_else(|| (are_members && item.after.is_some()).then(|| NULL.to_vec()));
            (stored.as_deref() != item.after.map(|slot| delta.bytes(slot)))
                .then_some(Correction { item: place, stored })
        };
        Ok(places.iter().zip(self.items(places)).filter_map(correction).collect())
    }
}
