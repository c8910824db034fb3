//! What a map shows, gathered from the results of its regions.

use std::cmp::Reverse;

use crate::results::change::Change;
use crate::results::picture::{Cluster, Layer, Night, Picture, RoadMap};

/// What the map calls the deliveries that lie in no region.
pub const OUTSIDE: &str = "Outside all regions";

/// Everything that one map shows.
#[derive(Default)]
pub struct Map {
    pub title: String,
    pub borders: Vec<Border>,
    pub clusters: Vec<Cluster>,
    pub layers: Vec<Layer>,
    /// Short segments, drawn once the view is close enough to tell their ends apart.
    pub links: Vec<[[f64; 2]; 2]>,
    pub roads: RoadMap,
    /// What has happened since the last run, region by region. Each region's most important change is first.
    pub changes: Vec<(String, Vec<Change>)>,
    /// The deliveries that the points stand for. This is empty if the job does not list them.
    pub deliveries: Vec<Delivery>,
    /// The names and figures of totals that have no points on the map.
    pub undrawn: Vec<(String, u64)>,
    /// The stored result on each of the last nights, newest first. Their members are indexes into `deliveries`.
    pub nights: Vec<Night>,
    /// Whether the map's own result is not the first of `nights`.
    pub is_dry: bool,
    /// The address of the base map's tiles, if it is not the usual one.
    pub tiles: Option<String>,
}

/// One of the nodes that a job has worked on. Several may share a position, and so one point on the map.
pub struct Delivery {
    pub key: String,
    pub position: [f64; 2],
    /// An index into the map's `clusters`. A delivery without one belongs to a layer.
    pub cluster: Option<usize>,
}

/// The outline of a region.
#[derive(Clone, Default)]
pub struct Border {
    pub name: String,
    pub rings: Vec<Vec<[f64; 2]>>,
}

impl Map {
    /// Adds a region's result. Layers of the same name become one.
    pub fn add(&mut self, region: &str, picture: &Picture) {
        self.deliveries.extend(picture.members.iter().flatten().map(|member| Delivery {
            key: member.key.plain(),
            position: member.position,
            cluster: member.cluster.map(|index| self.clusters.len() + index as usize),
        }));
        self.clusters.extend_from_slice(&picture.clusters);
        let placed = picture.changes.iter().filter(|change| change.position().is_some());
        self.changes.push((region.into(), placed.cloned().collect()));
        self.links.extend(&picture.links);
        self.roads.lines.extend(&picture.roads.lines);
        self.roads.is_from_osm |= picture.roads.is_from_osm;
        // An export of clusters lists the deliveries that lie in no region under the empty name.
        let is_outside = region.is_empty() && picture.members.is_some();
        for layer in &picture.layers {
            let name = if is_outside { OUTSIDE } else { &layer.name };
            match self.layers.iter_mut().find(|known| known.name == name) {
                Some(Layer { count, points, .. }) => {
                    *count += layer.count;
                    points.extend(&layer.points);
                }
                None => self.layers.push(Layer { name: name.into(), ..layer.clone() }),
            }
        }
    }

    /// Gives the indexes of the clusters in the order in which the page lists them.
    pub(super) fn largest_first(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.clusters.len()).collect();
        order.sort_by_key(|&index| Reverse(self.clusters[index].size));
        order
    }

    /// Lists every region's first change, then every region's second, and so on. Larger ones lead each round.
    pub(super) fn ranked_changes(&self) -> impl Iterator<Item = (&str, &Change)> {
        let mut ranked = Vec::new();
        for (region, changes) in &self.changes {
            ranked.extend(changes.iter().enumerate().map(|(rank, change)| (rank, region.as_str(), change)));
        }
        ranked.sort_by_key(|&(rank, _, change)| {
            (rank, Reverse(change.size.abs_diff(change.previous_size.unwrap_or(0))))
        });
        ranked.into_iter().map(|(_, region, change)| (region, change))
    }

    /// Lists every position that the map draws.
    pub(super) fn positions(&self) -> impl Iterator<Item = [f64; 2]> {
        let changes = self.changes.iter().flat_map(|(_, changes)| changes);
        let clusters = self
            .clusters
            .iter()
            .flat_map(|cluster| cluster.points.iter().chain(&cluster.outline).chain([&cluster.centroid]));
        let zones = self.clusters.iter().filter_map(|cluster| cluster.zone.as_ref());
        clusters
            .chain(zones.flat_map(|zone| zone.polygons.iter().flatten().flatten().chain(&zone.depot)))
            .chain(self.layers.iter().flat_map(|layer| &layer.points))
            .chain(self.borders.iter().flat_map(|border| border.rings.iter().flatten()))
            .chain(self.links.as_flattened())
            .copied()
            .chain(changes.filter_map(Change::position))
    }
}
