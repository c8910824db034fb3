//! Describes the last nights as the JSON that templates/map/nights.js reads. An earlier night has no points of its own: it
//! says which of the map's points stood otherwise than on the next.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use super::colours::colours;
use super::contents::Map;
use super::data::describe_zone;
use super::packing::{Packer, is_finite, units};
use crate::results::picture::{EarlierGroup, Night, Standing};

/// Once the nights have added so many bytes to the file, earlier ones are left out.
const MOST_BYTES: usize = 8_000_000;

/// The deliveries at each of the map's points, and where each of them stands on one night.
struct Points {
    /// For each delivery, the index of its point among the packed positions.
    of_delivery: Vec<Option<usize>>,
    deliveries: HashMap<usize, Vec<usize>>,
    standings: Vec<Standing>,
}

impl Points {
    /// `data` is the map's own description.
    fn of(map: &Map, data: &Value, packer: &Packer) -> Self {
        let groups = ["clusters", "layers"].into_iter().flat_map(|kind| data[kind].as_array()).flatten();
        let spans = groups.filter_map(|group| {
            Some(group["points"][0].as_u64()? as usize..group["points"][1].as_u64()? as usize)
        });
        let indexes: HashMap<_, _> = spans.flatten().map(|index| (packer.at(index), index)).collect();
        let find = |position| {
            Some(position)
                .filter(is_finite)
                .and_then(|position| indexes.get(&units(packer.meridian, position)).copied())
        };
        let of_delivery: Vec<_> = map.deliveries.iter().map(|delivery| find(delivery.position)).collect();
        let mut deliveries: HashMap<_, Vec<_>> = HashMap::new();
        for (delivery, point) in of_delivery.iter().enumerate() {
            point.inspect(|&point| deliveries.entry(point).or_default().push(delivery));
        }
        let standing = |cluster: Option<usize>| {
            cluster.map_or(Standing::Unassigned, |cluster| Standing::In(map.clusters[cluster].id.clone()))
        };
        Self {
            of_delivery,
            deliveries,
            standings: map.deliveries.iter().map(|delivery| standing(delivery.cluster)).collect(),
        }
    }

    /// A point is in a group if any of its deliveries is.
    fn standing(&self, point: usize) -> Standing {
        self.deliveries[&point]
            .iter()
            .map(|&delivery| &self.standings[delivery])
            .min()
            .cloned()
            .unwrap_or(Standing::NotSelected)
    }

    /// Goes back to `night`, and returns the points that then stand otherwise.
    fn go_back(&mut self, night: &Night) -> BTreeMap<Standing, Vec<usize>> {
        let mut later = BTreeMap::new();
        for point in night.members.iter().filter_map(|(delivery, _)| self.of_delivery[*delivery]) {
            later.entry(point).or_insert_with(|| self.standing(point));
        }
        for (delivery, standing) in &night.members {
            self.standings[*delivery] = standing.clone();
        }
        let mut moved: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (point, later) in later {
            let standing = self.standing(point);
            if standing != later {
                moved.entry(standing).or_default().push(point);
            }
        }
        moved
    }
}

/// Lists the nights, beginning with the map's own. `data` is that one's description.
pub fn describe(map: &Map, data: &Value, packer: &mut Packer) -> Vec<Value> {
    if map.nights.is_empty() {
        return Vec::new();
    }
    let mut points = Points::of(map, data, packer);
    let own = data["clusters"].as_array().into_iter().flatten();
    let mut colours_by_id: HashMap<String, usize> = own
        .filter_map(|cluster| Some((cluster["id"].as_str()?.into(), cluster["colour"].as_u64()? as usize)))
        .collect();
    let dry_run = json!({ "title": "This dry run", "runs": [], "clusters": [], "moved": [] });
    let mut nights: Vec<_> = map.is_dry.then_some(dry_run).into_iter().collect();
    let (start, mut bytes) = (packer.bytes.len(), 0);
    for night in &map.nights {
        // A group keeps its colour from night to night. One that the later nights lack takes the one that it had then.
        let clusters: Vec<_> = night.groups.iter().map(|group| &group.cluster).collect();
        for (cluster, colour) in clusters.iter().zip(colours(&clusters, packer.meridian)) {
            colours_by_id.entry(cluster.id.clone()).or_insert(colour);
        }
        let is_drawn_already = nights.is_empty();
        let clusters: Vec<_> = night
            .groups
            .iter()
            .map(|group| describe_group(group, colours_by_id[&group.cluster.id], is_drawn_already, packer))
            .collect();
        let moved = points.go_back(night).into_iter().map(|(standing, points)| match standing {
            Standing::In(id) => json!({ "to": id, "points": points }),
            Standing::Unassigned => json!({ "to": null, "points": points }),
            Standing::NotSelected => json!({ "to": false, "points": points }),
        });
        let title =
            format!("{}{}", night.as_of.format("%F %R"), if night.is_a_restore { ", a restore" } else { "" });
        let described = json!({ "title": title, "runs": night.run_ids, "clusters": clusters, "moved": moved.collect::<Vec<_>>() });
        bytes += described.to_string().len();
        nights.push(described);
        if nights.len() > 1 && bytes + packer.bytes.len() - start > MOST_BYTES {
            break;
        }
    }
    nights
}

fn describe_group(group: &EarlierGroup, colour: usize, is_drawn_already: bool, packer: &mut Packer) -> Value {
    let EarlierGroup { cluster, turnover, first_seen } = group;
    let mut described =
        json!({ "id": cluster.id, "size": cluster.size, "turnover": turnover, "firstSeen": first_seen });
    if !is_drawn_already {
        described["region"] = cluster.region.as_str().into();
        described["colour"] = colour.into();
        described["centroid"] = json!(packer.pack(&[cluster.centroid]));
        described["outline"] = json!(packer.pack(&cluster.outline));
        if let Some(zone) = &cluster.zone {
            described["zone"] = describe_zone(zone, packer);
        }
    }
    described
}
