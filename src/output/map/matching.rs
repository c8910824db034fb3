//! Works out which deliveries and clusters are the same in two results, and what has become of the clusters.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::contents::{Delivery, Map};
use super::packing::units;
use crate::results::change::Change;
use crate::results::communities::{Now, news};

/// One delivery, as an index into each result's `deliveries`. The index is `None` for a result that did not
/// select it.
#[derive(Clone, Copy)]
pub struct DeliveryPair {
    pub before: Option<usize>,
    pub after: Option<usize>,
}

impl DeliveryPair {
    /// Gives the delivery's cluster before and after, each as an index into that side's `clusters`.
    pub fn clusters(self, before: &Map, after: &Map) -> [Option<usize>; 2] {
        [(before, self.before), (after, self.after)].map(|(map, index)| map.deliveries[index?].cluster)
    }
}

/// Pairs the deliveries that have the same key and position. Every delivery of either side is in exactly one pair.
pub fn pair_deliveries(before: &Map, after: &Map) -> Vec<DeliveryPair> {
    fn identity(delivery: &Delivery) -> (&str, [i32; 2]) {
        (&delivery.key, units(0.0, delivery.position))
    }
    let mut unpaired: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, delivery) in before.deliveries.iter().enumerate().rev() {
        unpaired.entry(identity(delivery)).or_default().push(index);
    }
    let mut pairs: Vec<_> = after
        .deliveries
        .iter()
        .enumerate()
        .map(|(index, delivery)| DeliveryPair {
            before: unpaired.get_mut(&identity(delivery)).and_then(Vec::pop),
            after: Some(index),
        })
        .collect();
    pairs.extend(
        unpaired.into_values().flatten().map(|index| DeliveryPair { before: Some(index), after: None }),
    );
    pairs
}

/// Counts the deliveries that each earlier cluster shares with each later one.
fn overlaps(before: &Map, after: &Map, pairs: &[DeliveryPair]) -> HashMap<(usize, usize), u64> {
    let mut overlaps = HashMap::new();
    for pair in pairs {
        if let [Some(old), Some(new)] = pair.clusters(before, after) {
            *overlaps.entry((old, new)).or_default() += 1;
        }
    }
    overlaps
}

/// Gives the index of each zone that has a depot, with the depot's position.
fn depots(map: &Map) -> Vec<(usize, [i32; 2])> {
    let clusters = map.clusters.iter().enumerate();
    clusters.filter_map(|(index, cluster)| Some((index, units(0.0, cluster.zone.as_ref()?.depot?)))).collect()
}

/// Gives each earlier cluster the id of the later one that it matches. The largest overlaps match first, one to one.
/// Zones with the same depot match before all others, even if they are empty.
///
/// A cluster without a match gets a suffix, since its own id may belong to an unrelated cluster on the other side.
pub fn share_ids(before: &mut Map, after: &Map, pairs: &[DeliveryPair]) {
    let mut overlaps = overlaps(before, after, pairs);
    let later_depots = depots(after);
    for (old, depot) in depots(before) {
        for &(new, _) in later_depots.iter().filter(|(_, other)| *other == depot) {
            *overlaps.entry((old, new)).or_default() += pairs.len() as u64 + 1;
        }
    }
    let mut overlaps = Vec::from_iter(overlaps);
    overlaps.sort_unstable_by_key(|&((old, new), shared)| (Reverse(shared), new, old));
    let mut matches = vec![None; before.clusters.len()];
    let mut is_taken = vec![false; after.clusters.len()];
    for ((old, new), _) in overlaps {
        if matches[old].is_none() && !is_taken[new] {
            matches[old] = Some(new);
            is_taken[new] = true;
        }
    }
    for (cluster, matched) in before.clusters.iter_mut().zip(matches) {
        match matched {
            Some(new) => cluster.id.clone_from(&after.clusters[new].id),
            None => cluster.id.push_str(" (before)"),
        }
    }
}

/// Lists the splits, mergers and other changes, region by region. [`share_ids`] must have been called first.
pub fn changes(before: &Map, after: &Map, pairs: &[DeliveryPair]) -> Vec<(String, Vec<Change>)> {
    let sizes = before.clusters.iter().map(|cluster| (cluster.id.clone(), cluster.size)).collect();
    let earlier = before.clusters.iter().map(|cluster| (cluster.id.as_str(), cluster.centroid)).collect();
    let mut later: Vec<_> = after
        .clusters
        .iter()
        .map(|cluster| Now {
            id: &cluster.id,
            size: cluster.size,
            centroid: Some(cluster.centroid),
            from: BTreeMap::new(),
        })
        .collect();
    for ((old, new), shared) in overlaps(before, after, pairs) {
        later[new].from.insert(&before.clusters[old].id, shared);
    }

    let all = before.clusters.iter().chain(&after.clusters);
    let regions: HashMap<_, _> = all.map(|cluster| (&cluster.id, &cluster.region)).collect();
    let mut by_region: BTreeMap<String, Vec<Change>> = BTreeMap::new();
    // An empty zone that comes or goes with its depot changes nothing for any delivery.
    let has_deliveries = |change: &Change| change.size > 0 || change.previous_size.unwrap_or(0) > 0;
    for change in news(&sizes, &earlier, &later).into_iter().filter(has_deliveries) {
        by_region.entry(regions[&change.id].clone()).or_default().push(change);
    }
    by_region.into_iter().collect()
}
