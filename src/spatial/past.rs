//! What a region's last run has stored, and how the new result compares with it.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset};
use serde_json::json;

use super::selection::Selection;
use crate::cypher::{Parameters, Value};
use crate::results::change::Change;
use crate::results::communities::{self, Lapsed, Now, StoredNode, Summary};
use crate::results::picture::Cluster;
use crate::run::Context;
use crate::store::CommunityStore;
use crate::text;

/// The summary and the clusters that a region's last run has stored.
#[derive(Default)]
pub struct Past {
    /// This is `None` before the first run, and after a run by a release that stored no summary.
    pub summary: Option<Summary>,
    /// Each cluster's size after the last run. `None` if there has been none.
    pub sizes: Option<BTreeMap<String, u64>>,
    written_at: Option<DateTime<FixedOffset>>,
}

/// Returns a digest of everything besides the deliveries that shapes the groups: the given `settings` and the
/// edited GDS steps.
pub fn shaping(context: &Context, settings: serde_json::Value) -> String {
    let edited = context.steps().iter().filter(|step| step.is_users && !step.declaration.graphs.is_empty());
    let edits: Vec<_> =
        edited.map(|step| json!([step.query.statement.text(), step.query.parameters])).collect();
    text::digest(json!([settings, edits]).to_string())
}

impl Past {
    pub fn new(store: &CommunityStore, selection: &Selection) -> Self {
        Self {
            summary: store.region.last_run.summary.as_deref().and_then(Summary::parse),
            sizes: store.has_a_past().then(|| sizes(&store.nodes, selection)),
            written_at: store.region.written_at.as_ref().and_then(|time| time.parse().ok()),
        }
    }

    /// The groups that have gone.
    pub fn lapsed(&self) -> &[Lapsed] {
        self.summary.as_ref().map_or(&[], |summary| &summary.lapsed)
    }

    /// Whether there are stored clusters, and a run with this `shaping` may use them as its priors.
    pub fn can_steady(&self, shaping: &str) -> bool {
        self.sizes.as_ref().is_some_and(|sizes| !sizes.is_empty())
            && self.summary.as_ref().is_none_or(|summary| summary.shaping == shaping)
    }

    /// Whether each of `clusters` is already stored with its present size.
    pub fn has_sizes_of(&self, clusters: &[Cluster]) -> bool {
        let sizes = self.sizes.as_ref();
        clusters.iter().all(|cluster| sizes.and_then(|sizes| sizes.get(&cluster.id)) == Some(&cluster.size))
    }

    /// Lists how the clusters differ from the stored ones. A region's first run has nothing to compare with,
    /// and so lists nothing.
    pub fn news(
        &self,
        nodes: &[StoredNode],
        clusters: &[Cluster],
        selection: &Selection,
        memberships: impl Iterator<Item = Option<u32>>,
    ) -> Vec<Change> {
        let Some(sizes) = &self.sizes else { return Vec::new() };
        let mut counts = vec![BTreeMap::<u32, u64>::new(); clusters.len()];
        for (point, cluster) in selection.points.iter().zip(memberships) {
            if let Some((cluster, held)) = cluster.zip(point.held) {
                *counts[cluster as usize].entry(held).or_default() += 1;
            }
        }
        let now: Vec<_> = clusters
            .iter()
            .zip(counts)
            .map(|(cluster, counts)| Now {
                id: &cluster.id,
                size: cluster.size,
                centroid: Some(cluster.centroid),
                from: counts
                    .into_iter()
                    .map(|(id, count)| (selection.ids[id as usize].as_str(), count))
                    .collect(),
            })
            .collect();
        let centroids = nodes.iter().filter_map(|node| Some((node.id.as_str(), node.centroid()?))).collect();
        let mut changes = communities::news(sizes, &centroids, &now);
        changes.retain(|change| change.size > 0 || change.previous_size.unwrap_or(0) > 0);
        changes
    }

    /// The properties that say where a cluster has come from, given those that its node has `stored`.
    pub fn origins(
        &self,
        id: &str,
        stored: Option<&Parameters>,
        change: Option<&Change>,
        now: DateTime<FixedOffset>,
    ) -> [(&'static str, Value); 3] {
        let stored = |name: &str| stored.and_then(|stored| stored.get(name)).cloned();
        let previous_size = self.sizes.as_ref().and_then(|sizes| sizes.get(id)).copied();
        // A cluster whose node has no `first_seen` is at least as old as the last write.
        let first_seen = Value::DateTime(previous_size.and(self.written_at).unwrap_or(now));
        let parents = change.map(|change| &change.parents).filter(|parents| !parents.is_empty());
        [
            ("first_seen", stored("first_seen").unwrap_or(first_seen)),
            ("previous_size", previous_size.into()),
            (
                "parents",
                parents.map(Value::from_iter).or(stored("parents")).unwrap_or(Value::List(Vec::new())),
            ),
        ]
    }
}

/// Returns each stored cluster's size. If its node has none, the deliveries that hold its id are counted.
fn sizes(nodes: &[StoredNode], selection: &Selection) -> BTreeMap<String, u64> {
    let mut counts = vec![0; selection.ids.len()];
    for id in selection.points.iter().filter_map(|point| point.held) {
        counts[id as usize] += 1;
    }
    let counts: BTreeMap<&String, u64> = selection.ids.iter().zip(counts).collect();
    let size = |node: &StoredNode| node.size().or(counts.get(&node.id).copied()).unwrap_or(0);
    nodes.iter().map(|node| (node.id.clone(), size(node))).collect()
}
