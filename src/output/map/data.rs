//! Describes a map as the JSON that templates/map/data.js reads.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::json;

use super::colours::PALETTE;
use super::contents::{Delivery, Map};
use super::packing::{Packer, UNITS_PER_DEGREE, is_finite, units};
use crate::results::picture::Zone;

/// The most bytes of keys in a map. Keys can outweigh all else in the file, so past this limit the map only
/// counts the deliveries.
pub const MAX_KEY_BYTES: usize = 2_000_000;

impl Map {
    /// Describes the map for the page. `coloured` gives each cluster's index and colour, largest cluster first.
    pub(super) fn data(
        &self,
        coloured: impl Iterator<Item = (usize, usize)>,
        packer: &mut Packer,
    ) -> serde_json::Value {
        let deliveries = DeliveriesByPoint::new(&self.deliveries);

        let clusters: Vec<_> = coloured
            .map(|(index, colour)| {
                let cluster = &self.clusters[index];
                let mut described = json!({
                    "id": cluster.id, "region": cluster.region, "size": cluster.size, "colour": colour,
                    "centroid": packer.pack(&[cluster.centroid]),
                    "outline": packer.pack(&cluster.outline),
                    "points": packer.pack(&cluster.points),
                    "counts": deliveries.counts(Some(index), &cluster.points),
                    "keys": deliveries.keys(Some(index), &cluster.points),
                });
                if let Some(zone) = &cluster.zone {
                    described["zone"] = describe_zone(zone, packer);
                }
                described
            })
            .collect();
        let layers: Vec<_> = self
            .layers
            .iter()
            .map(|layer| {
                json!({
                    "name": layer.name, "tone": layer.tone, "count": layer.count,
                    "points": packer.pack(&layer.points),
                    "counts": deliveries.counts(None, &layer.points),
                    "keys": deliveries.keys(None, &layer.points),
                })
            })
            .collect();
        let changes: Vec<_> = self
            .ranked_changes()
            .map(|(region, change)| {
                json!({
                    "id": change.id, "region": region, "kind": change.kind, "sentence": change.sentence("delivery"), "parents": change.parents,
                    "position": packer.pack(change.position().as_slice()),
                })
            })
            .collect();
        let undrawn: Vec<_> =
            self.undrawn.iter().map(|(name, count)| json!({ "name": name, "count": count })).collect();
        let borders: Vec<_> = self
            .borders
            .iter()
            .map(|border| {
                let rings: Vec<_> = border.rings.iter().map(|ring| packer.pack(ring)).collect();
                json!({ "name": border.name, "rings": rings })
            })
            .collect();
        let links: Vec<_> = self.links.iter().filter(|link| link.iter().all(is_finite)).copied().collect();
        let links = packer.pack(links.as_flattened());
        // Neighbouring regions have many roads in common.
        let roads: Vec<_> =
            self.roads.lines.iter().unique_by(|line| line.map(|end| units(0.0, end))).copied().collect();
        let roads = packer.pack(roads.as_flattened());
        json!({
            "roads": roads, "areRoadsFromOsm": self.roads.is_from_osm,
            "meridian": packer.meridian, "unitsPerDegree": UNITS_PER_DEGREE, "palette": PALETTE,
            "clusters": clusters, "layers": layers, "borders": borders, "links": links,
            "changes": changes, "undrawn": undrawn,
        })
    }
}

/// Describes a zone for the page. The page fills rings by the even-odd rule, so it need not know which are
/// holes or which piece they belong to.
pub(super) fn describe_zone(zone: &Zone, packer: &mut Packer) -> serde_json::Value {
    let rings: Vec<_> = zone.polygons.iter().flatten().map(|ring| packer.pack(ring)).collect();
    // Of several loads, the fullest says how full the zone is.
    let fullest = zone.kinds.values().max_by(|a, b| (a.load * b.capacity).total_cmp(&(b.load * a.capacity)));
    let (load, capacity) = fullest.map_or((zone.load, zone.capacity), |own| (own.load, own.capacity));
    json!({
        "rings": rings, "depot": packer.pack(zone.depot.as_slice()),
        "load": load, "capacity": capacity, "kinds": zone.kinds, "pieces": zone.pieces,
    })
}

/// Tells which deliveries are at each point of a cluster or layer.
struct DeliveriesByPoint<'a> {
    keys: HashMap<(Option<usize>, [i32; 2]), Vec<&'a str>>,
    do_keys_fit: bool,
}

impl<'a> DeliveriesByPoint<'a> {
    fn new(deliveries: &'a [Delivery]) -> Self {
        let mut keys: HashMap<_, Vec<&str>> = HashMap::new();
        for delivery in deliveries {
            keys.entry((delivery.cluster, units(0.0, delivery.position))).or_default().push(&delivery.key);
        }
        // In JSON, a key also takes two quotes, a comma and up to two brackets.
        let bytes: usize = deliveries.iter().map(|delivery| delivery.key.len() + 5).sum();
        Self { keys, do_keys_fit: bytes <= MAX_KEY_BYTES }
    }

    /// Gives the keys at each of the points that `Packer::pack` keeps.
    fn at(&self, cluster: Option<usize>, points: &[[f64; 2]]) -> impl Iterator<Item = &[&'a str]> {
        let kept = points.iter().filter(|point| is_finite(point));
        kept.map(move |&point| self.keys.get(&(cluster, units(0.0, point))).map_or(&[][..], Vec::as_slice))
    }

    fn counts(&self, cluster: Option<usize>, points: &[[f64; 2]]) -> Option<Vec<usize>> {
        (!self.keys.is_empty()).then(|| self.at(cluster, points).map(<[_]>::len).collect())
    }

    fn keys(&self, cluster: Option<usize>, points: &[[f64; 2]]) -> Option<Vec<&[&'a str]>> {
        (!self.keys.is_empty() && self.do_keys_fit).then(|| self.at(cluster, points).collect())
    }
}
