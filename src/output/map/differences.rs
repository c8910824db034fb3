//! Builds the map that shows where two results differ. It has one layer for each kind of `Difference`.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::Map;
use super::matching::DeliveryPair;
use super::packing::{is_finite, units};
use crate::geo::Position;
use crate::results::picture::{Cluster, Layer};

/// How a point differs between two results. The layers are in this order, by which
/// templates/map/comparison.js colours them.
#[derive(Clone, Copy, PartialEq)]
enum Difference {
    Unchanged,
    Altered,
    Added,
    Removed,
}

/// Compares each delivery's cluster in the two results. `matching::share_ids` must have been called on them.
pub fn of_deliveries(before: &Map, after: &Map, pairs: &[DeliveryPair]) -> Map {
    let mut found = Vec::new();
    for pair in pairs {
        let delivery = match (pair.before, pair.after) {
            (_, Some(index)) => &after.deliveries[index],
            (Some(index), None) => &before.deliveries[index],
            (None, None) => continue,
        };
        let difference = match pair.clusters(before, after) {
            [Some(old), Some(new)] if before.clusters[old].id != after.clusters[new].id => {
                Difference::Altered
            }
            [None, Some(_)] => Difference::Added,
            [Some(_), None] => Difference::Removed,
            _ => Difference::Unchanged,
        };
        found.push((difference, delivery.position));
    }
    let has_zones = before.clusters.iter().chain(&after.clusters).any(|cluster| cluster.zone.is_some());
    let names = if has_zones {
        ["Unchanged", "Changed zone", "Gained a zone", "Lost its zone"]
    } else {
        ["Unchanged", "Changed cluster", "Gained a cluster", "Lost its cluster"]
    };
    map_of(after, names, &found)
}

/// What one of the two results has at a position.
#[derive(Default, PartialEq)]
struct Contents<'a> {
    layers: BTreeSet<&'a str>,
    /// The far ends of the links that start here.
    links: BTreeSet<[i32; 2]>,
}

/// Compares the layers and links at each position, for a job that does not list its deliveries.
pub fn of_positions(before: &Map, after: &Map) -> Map {
    let mut places: BTreeMap<[i32; 2], (Position, [Contents; 2])> = BTreeMap::new();
    for (side, map) in [before, after].into_iter().enumerate() {
        for layer in &map.layers {
            for &point in layer.points.iter().filter(|point| is_finite(point)) {
                let (_, sides) = places.entry(units(0.0, point)).or_insert((point, Default::default()));
                sides[side].layers.insert(&layer.name);
            }
        }
        for &[start, end] in map.links.iter().filter(|link| link.iter().all(is_finite)) {
            let (_, sides) = places.entry(units(0.0, start)).or_insert((start, Default::default()));
            sides[side].links.insert(units(0.0, end));
        }
    }
    let found: Vec<_> = places
        .into_values()
        .map(|(position, [old, new])| {
            let difference = if old == new {
                Difference::Unchanged
            } else if old == Contents::default() {
                Difference::Added
            } else if new == Contents::default() {
                Difference::Removed
            } else {
                Difference::Altered
            };
            (difference, position)
        })
        .collect();
    map_of(after, ["Unchanged", "Changed layer or link", "Only after", "Only before"], &found)
}

/// Sorts the positions into one layer for each kind of difference. The later result's outlines and borders
/// are kept for orientation.
fn map_of(after: &Map, names: [&str; 4], found: &[(Difference, Position)]) -> Map {
    let mut layers = names.map(|name| Layer { name: name.into(), ..Layer::default() });
    let mut drawn = BTreeSet::new();
    for &(difference, position) in found {
        let layer = &mut layers[difference as usize];
        layer.count += 1;
        if drawn.insert((difference as usize, units(0.0, position))) {
            layer.points.push(position);
        }
    }
    let outlines = after.clusters.iter().map(|cluster| Cluster { points: Vec::new(), ..cluster.clone() });
    Map {
        layers: layers.into(),
        clusters: outlines.collect(),
        borders: after.borders.clone(),
        roads: after.roads.clone(),
        ..Map::default()
    }
}
