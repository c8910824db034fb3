//! One page with three views of a job's result: before an edit, after it, and the differences between the two.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::colours::colours;
use super::contents::Map;
use super::packing::{Packer, meridian};
use super::page::page;
use super::{differences, matching};

const STYLE: &str = include_str!("../../../templates/map/comparison.css");
const SCRIPT: &str = include_str!("../../../templates/map/comparison.js");

/// Makes the page. If there was no result before the edit, everything in `after` counts as added.
pub fn html(before: Option<Map>, mut after: Map) -> String {
    let has_before = before.is_some();
    let mut before = before.unwrap_or_default();
    // Each result's own changes are relative to the stored clusters, which play no part in this comparison.
    before.changes.clear();
    after.changes.clear();

    let pairs = matching::pair_deliveries(&before, &after);
    matching::share_ids(&mut before, &after, &pairs);
    let has_deliveries = !pairs.is_empty();
    let mut differences = if has_deliveries {
        differences::of_deliveries(&before, &after, &pairs)
    } else {
        differences::of_positions(&before, &after)
    };
    differences.changes = matching::changes(&before, &after, &pairs);

    let mut packer =
        Packer { meridian: meridian(before.positions().chain(after.positions())), bytes: Vec::new() };
    let colours = colours_by_id(&before, &after, packer.meridian);
    let mut pack = |map: &Map| {
        let order = map.largest_first();
        let colours: Vec<_> = order.iter().map(|&index| colours[map.clusters[index].id.as_str()]).collect();
        map.data(order.into_iter().zip(colours), &mut packer)
    };
    // The page opens on the differences. It reads the other views in templates/map/comparison.js.
    let mut data = pack(&differences);
    data["comparison"] = json!({
        "before": pack(&before), "after": pack(&after),
        "hasBefore": has_before, "hasDeliveries": has_deliveries,
    });
    page(&after, &data, &packer, Some((STYLE, SCRIPT)))
}

/// Colours the clusters of both sides together, so that an id has one colour and still differs from its neighbours.
fn colours_by_id<'a>(before: &'a Map, after: &'a Map, meridian: f64) -> HashMap<&'a str, usize> {
    let mut seen = HashSet::new();
    let all = after.clusters.iter().chain(&before.clusters);
    let mut clusters: Vec<_> = all.filter(|cluster| seen.insert(cluster.id.as_str())).collect();
    clusters.sort_by_key(|cluster| Reverse(cluster.size));
    clusters.iter().map(|cluster| cluster.id.as_str()).zip(colours(&clusters, meridian)).collect()
}
