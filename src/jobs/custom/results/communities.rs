//! Gives the communities of a user's rows their stable ids. Their members may have several labels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::collected::Collected;
use crate::cypher::Value;
use crate::error::Result;
use crate::results::communities::lasting::{self, Patience};
use crate::results::communities::{Holder, Holders, Naming, Pending, Summary, Update};
use crate::results::packed::{Arena, Slot};
use crate::results::{ChangeSet, ids};
use crate::run::Context;
use crate::store::CommunityStore;

/// The nodes of all labels in the order of their ids, and the distinct ids that they hold.
#[derive(Default)]
struct Members {
    list: Vec<Member>,
    keys: Arena,
    ids: Vec<String>,
}

struct Member {
    node: i64,
    key: Slot,
    /// An index into the results.
    label: usize,
    /// The id that the node holds now, as an index into `Members::ids`.
    held: Option<u32>,
    /// The N of the `REGION-N` that it holds, or else of the one that the history knows for its key.
    prior: Option<i64>,
    /// Whether the result has a row for it.
    has_a_row: bool,
    group: Option<u32>,
}

impl Holders for Members {
    fn ids(&self) -> &[String] {
        &self.ids
    }

    fn count(&self) -> usize {
        self.list.len()
    }

    fn at(&self, place: usize) -> Holder<'_> {
        let Member { node, key, label, held, .. } = self.list[place];
        Holder { node, key: self.keys.bytes(key), held, label }
    }

    fn find(&self, node: i64) -> Option<usize> {
        self.list.binary_search_by_key(&node, |member| member.node).ok()
    }
}

impl Members {
    /// Gathers the nodes of `results`. A trial takes them to hold no ids.
    fn of(results: &[Collected], is_trial: bool) -> Self {
        let mut members = Self::default();
        let (mut ids, mut groups) = (HashMap::new(), HashMap::new());
        for (label, Collected { nodes, .. }) in results.iter().enumerate() {
            for item in &nodes.items {
                let held = item.before.filter(|_| !is_trial).map(|id| {
                    *ids.entry(nodes.bytes(id)).or_insert_with(|| {
                        members.ids.push(nodes.value(id).plain());
                        members.ids.len() as u32 - 1
                    })
                });
                let next = groups.len() as u32;
                let community = item.after.filter(|_| nodes.is_result(item.after));
                let group = community.map(|community| *groups.entry(nodes.bytes(community)).or_insert(next));
                members.list.push(Member {
                    node: item.node,
                    key: members.keys.keep(nodes.bytes(item.name)),
                    label,
                    held,
                    prior: None,
                    has_a_row: item.after.is_some(),
                    group,
                });
            }
        }
        members.list.sort_by_key(|member| member.node);
        members
    }

    async fn find_priors(&mut self, context: &Context, results: &[Collected]) -> Result<()> {
        let prefix = ids::prefix(&context.target.region.name);
        for member in &mut self.list {
            member.prior = member.held.and_then(|id| ids::number(&self.ids[id as usize], &prefix));
        }
        for (label, result) in results.iter().enumerate() {
            let has_none =
                |member: &Member| member.label == label && member.held.is_none() && member.group.is_some();
            let without: Vec<_> = self.list.iter().positions(has_none).collect();
            let last_ids = context.last_ids(&result.shape, self, &without).await?;
            for (place, id) in without.into_iter().zip(last_ids) {
                self.list[place].prior = id.flatten().and_then(|id| ids::number(&id, &prefix));
            }
        }
        Ok(())
    }

    /// Holds back the changes that have not persisted since the `last` run, and returns what the next needs to know.
    fn steady(&mut self, context: &Context, last: Option<&Summary>, inertia: f64) -> Summary {
        let mut summary = Summary {
            shaping: context.recipe(),
            changed_at: context.now().to_rfc3339(),
            ..Summary::default()
        };
        let rows: Vec<_> = self.list.iter_mut().filter(|member| member.has_a_row).collect();
        let Some(last) = last.filter(|last| last.shaping == summary.shaping) else { return summary };
        let pending = Pending::parse(&last.pending);
        let member = |member: &&mut Member| {
            let proposal = member.held.and(pending.of(member.node));
            lasting::Member { weight: 1, held: member.prior, proposal, fresh: member.group }
        };
        let members: Vec<_> = rows.iter().map(member).collect();
        let new = members.iter().filter(|member| member.held.is_none() && member.fresh.is_some()).count();
        let turnover = new as f32 / members.len().max(1) as f32;
        let patience =
            Patience { turnover, days: last.days_until(context.now()), inertia: inertia as f32, least: 1 };
        let settled = lasting::settle(&members, patience, |_| std::iter::empty());
        let proposals =
            rows.iter().zip(&settled).filter_map(|(member, (_, proposal))| Some((member.node, (*proposal)?)));
        summary.pending = Pending(proposals.collect()).text();
        for (member, label) in rows.into_iter().zip(lasting::labels(&settled)) {
            member.group = label;
        }
        summary
    }

    /// Numbers the groups by size, and then by their first node, so that the algorithm's own numbers do not matter.
    /// Returns their sizes.
    fn renumber(&mut self) -> Vec<usize> {
        let in_groups = || self.list.iter().filter_map(|member| Some((member.node, member.group?))).dedup();
        let sizes = in_groups().counts_by(|(_, group)| group);
        let mut order: Vec<_> = in_groups().map(|(_, group)| group).unique().collect();
        order.sort_by_key(|group| Reverse(sizes[group]));
        let ranks: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        for member in &mut self.list {
            member.group = member.group.map(|group| ranks[&group]);
        }
        order.iter().map(|group| sizes[group]).collect()
    }
}

/// Adds the deltas of `results`, which share their communities, to a change set.
pub async fn compare(context: &Context, results: Vec<Collected>, set: &mut ChangeSet) -> Result<()> {
    let mut members = Members::of(&results, context.is_trial());
    let groups = results.iter().find_map(|result| result.groups.clone());
    let store = if context.is_trial() {
        CommunityStore::empty(context.partition())
    } else {
        let shapes = results.iter().map(|result| result.shape.clone()).collect();
        CommunityStore::read(context.partition(), shapes, groups.as_ref()).await?
    };
    if store.has_a_past() {
        members.find_priors(context, &results).await?;
    }
    // The job's summary has one for each property whose communities last.
    let inertia = results.iter().map(|result| result.inertia).fold(0.0, f64::max);
    if inertia > 0.0 {
        let parse = |json: &Option<String>| -> BTreeMap<String, Summary> {
            json.as_deref().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
        };
        let (property, last, mut all) = (
            results[0].shape.properties().remove(0),
            parse(&store.region.last_run.summary),
            parse(&set.summary),
        );
        all.insert(property.clone(), members.steady(context, last.get(&property), inertia));
        set.summary = Some(serde_json::json!(all).to_string());
    }
    let sizes = members.renumber();
    let mut stored = store.with_leavers(&members).await?;
    stored.next_id = stored.next_id.max(set.next_id.unwrap_or(0));

    let group_of = |place: usize| members.list[place].group;
    let preferred = ids::overlaps(members.list.iter().filter_map(|member| member.group.zip(member.prior)));
    let update = Update::new(
        stored,
        &context.target.region.name,
        &members,
        group_of,
        Naming::ByOverlap { groups: sizes.len(), preferred },
    );
    for (label, result) in results.into_iter().enumerate() {
        let mut delta = update.members(result.shape, label, &members, group_of);
        // A node that has had no row is no part of the result.
        for (item, collected) in delta.items.iter_mut().zip(&result.nodes.items) {
            item.after = collected.after.and(item.after);
        }
        set.deltas.push(delta);
    }
    set.deltas.extend(
        groups.map(|shape| update.groups(shape, |group, _| Value::map([("size", sizes[group].into())]))),
    );
    set.next_id = Some(update.next_id);
    Ok(())
}
