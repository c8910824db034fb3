//! The work of `--new-only`: points without a result join the stored cluster or zone in which they lie.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;

use super::described::{self, number};
use super::ground::{self, Ground};
use super::selection::Selection;
use super::survey;
use crate::cypher::{Columns, Value};
use crate::error::{Error, Result};
use crate::publish::Written;
use crate::results::communities::{Naming, StoredNode, Summary, Update};
use crate::results::picture::Filling;
use crate::results::{ChangeSet, Output};
use crate::run::{Context, Rows, Work};
use crate::store::CommunityStore;
use crate::text;

struct Newcomers {
    selection: Arc<Selection>,
    store: CommunityStore,
}

/// What one stored group has been given.
struct Gain {
    points: u64,
    /// Each kind of load that the group has now, in the selection's order. A cluster has none.
    fillings: Vec<Filling>,
}

pub async fn read(context: &Context, columns: Columns) -> Result<Box<dyn Work>> {
    let (selection, store) = survey::read(context, columns).await?;
    if !store.has_a_past() && !selection.points.is_empty() {
        return Err(Error::failed("--new-only adds to a stored result, and this region has none")
            .hint("run the job without it first"));
    }
    Ok(Box::new(Newcomers { selection, store }))
}

/// A stored group's load of each of these kinds, or its one load if none is named.
fn fillings(node: &StoredNode, kinds: &[String]) -> Result<Vec<Filling>> {
    let stored = described::kinds(&node.properties);
    if !stored.keys().eq(kinds) {
        return Err(Error::usage(format!(
            "the zone `{}` is stored with other loads than `capacity` names",
            node.id
        ))
        .hint("run the job without --new-only first; an edited zones.cypher must store `load_by_kind`"));
    }
    let amount = |property: &str| node.properties.get(property)?.as_number();
    let single = amount("load").zip(amount("capacity")).map(|(load, capacity)| Filling { load, capacity });
    Ok(if kinds.is_empty() { single.into_iter().collect() } else { stored.into_values().collect() })
}

impl Newcomers {
    /// Gives each of the `new` points the group in which it lies, as an index into the stored nodes, if that has room.
    /// Also counts the points for which it has none.
    fn place(
        &self,
        context: &Context,
        new: &[usize],
        gains: &mut [Gain],
    ) -> Result<(HashMap<usize, usize>, u64)> {
        let (nodes, points) = (&self.store.nodes, &self.selection.points);
        let grounds = Ground::of(nodes);
        if grounds.len() < nodes.iter().filter(|node| node.size() != Some(0)).count() {
            let label = &context.shapes()[1].nodes.label;
            return Err(Error::usage(format!("some `{label}` nodes do not say where they lie, which --new-only needs"))
                .hint("have the edited step store `centroid`, `outline` and a zone's `geometry`, as the built-in one does"));
        }
        let places: HashMap<_, _> = nodes.iter().map(|node| &node.id).zip(0..).collect();
        let located = ground::locate(&grounds, new.iter().map(|&point| points[point].position).collect_vec());
        let (mut placed, mut without_room) = (HashMap::new(), 0);
        for (&point, ground) in new.iter().zip(located) {
            let group = match self.selection.pin(&points[point]) {
                Some(id) => places.get(&id).copied(),
                None => ground.map(|ground| places[&grounds[ground].id]),
            };
            let Some(group) = group else { continue };
            let (gain, weights): (&mut Gain, _) = (&mut gains[group], self.selection.weights(&points[point]));
            if gain.fillings.iter().zip(weights).any(|(own, weight)| own.load + weight > own.capacity + 1e-9)
            {
                without_room += 1;
                continue;
            }
            gain.points += 1;
            gain.fillings.iter_mut().zip(weights).for_each(|(own, weight)| own.load += weight);
            placed.insert(point, group);
        }
        Ok((placed, without_room))
    }
}

#[async_trait]
impl Work for Newcomers {
    fn bytes(&self) -> Option<u64> {
        Some(0)
    }

    async fn compute(&mut self, context: &Context) -> Result<ChangeSet> {
        let (selection, nodes) = (&*self.selection, &self.store.nodes);
        let [of_members, of_groups] = [0, 1].map(|at| context.shapes()[at].clone());
        context.step("place");
        // A delivery that a whole run has left out has its result, which is none.
        let without: Vec<_> = selection.points.iter().positions(|point| point.held.is_none()).collect();
        let last = context.last_ids(&of_members, selection, &without).await?;
        let new: Vec<_> = without
            .into_iter()
            .zip(last)
            .filter(|(_, id)| *id != Some(None))
            .map(|(point, _)| point)
            .collect();
        let gain = |node| Ok(Gain { points: 0, fillings: fillings(node, &selection.kinds)? });
        let mut gains = nodes.iter().map(gain).collect::<Result<Vec<_>>>()?;
        let (placed, without_room) = self.place(context, &new, &mut gains)?;

        let group_of = |point: usize| placed.get(&point).map(|&group| group as u32);
        let naming = Naming::Given(nodes.iter().map(|node| node.id.clone()).collect());
        let stored = self.store.with_leavers(selection).await?;
        let update = Update::new(stored, &context.target.region.name, selection, group_of, naming);
        let mut members = update.members(of_members, 0, selection, group_of);
        for item in members.items.iter_mut().filter(|item| item.before.is_some()) {
            item.after = item.before;
        }
        // The others are not yet decided, so a later run tries them again.
        for point in new.iter().filter(|point| !placed.contains_key(point)) {
            members.items[*point].after = None;
        }
        let groups = update.groups(of_groups, |group, stored| {
            let (node, gain) = (&nodes[group], &gains[group]);
            let mut properties = stored.cloned().unwrap_or_default();
            if gain.points > 0 {
                properties.extend(node.size().map(|size| ("size".into(), (size + gain.points).into())));
                properties.extend(gain.fillings.first().map(|first| ("load".into(), number(first.load))));
                if !selection.kinds.is_empty() {
                    let kinds = selection.kinds.iter().cloned().zip(gain.fillings.iter().copied()).collect();
                    properties.insert("load_by_kind".into(), described::by_kind(&kinds));
                }
            }
            Value::Map(properties)
        });

        context.note("added", placed.len());
        context.note("waiting", new.len() - placed.len());
        if without_room > 0 {
            let deliveries = text::plural(without_room, "delivery");
            context.warn(format!(
                "no room for {deliveries} in the zone where they lie; a run without --new-only makes room"
            ));
        }
        let summary = self.store.region.last_run.summary.as_deref().and_then(Summary::parse);
        let summary =
            summary.map(|last| Summary { unchanged_at: Some(context.now().to_rfc3339()), ..last }.json());
        Ok(ChangeSet { deltas: vec![members, groups], summary, next_id: None })
    }

    fn rows<'a>(&'a self, _: &'a ChangeSet) -> Rows<'a> {
        Box::new(std::iter::empty())
    }

    fn note_written(&mut self, context: &Context, written: &Written) {
        context.note("written", written.set);
    }

    fn output(self: Box<Self>, _: &Context, _: ChangeSet) -> Output {
        Output::default()
    }
}
