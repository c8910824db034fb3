//! The map: one HTML file that needs no network. Positions are `[longitude, latitude]`.

#[path = "map_comparison.rs"]
pub mod comparison;
#[path = "map_differences.rs"]
mod differences;
#[path = "map_matching.rs"]
mod matching;

use std::cmp::Reverse;
use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use serde_json::json;

use crate::results::change::Change;
use crate::results::picture::{Cluster, Layer, Picture};

const PAGE: &str = include_str!("../../templates/map/page.html");
const STYLE: &str = include_str!("../../templates/map/map.css");
const SCRIPT: &str = concat!(
    include_str!("../../templates/map/data.js"),
    include_str!("../../templates/map/view.js"),
    include_str!("../../templates/map/points.js"),
    include_str!("../../templates/map/shapes.js"),
    include_str!("../../templates/map/labels.js"),
    include_str!("../../templates/map/markers.js"),
    include_str!("../../templates/map/tiles.js"),
    include_str!("../../templates/map/pick.js"),
    include_str!("../../templates/map/selection.js"),
    include_str!("../../templates/map/panel.js"),
    include_str!("../../templates/map/card.js"),
    include_str!("../../templates/map/list.js"),
    include_str!("../../templates/map/search.js"),
    include_str!("../../templates/map/main.js"),
);

/// In order of hue, so that only colours next to each other here look alike.
const PALETTE: [&str; 9] =
    ["#ff7a85", "#ffa14f", "#f7dc5c", "#a3e062", "#3fdcae", "#4fd2f7", "#6f9dff", "#b78cff", "#ff8ad8"];

/// About a centimetre, and 180° still fits an `i32`.
const UNITS_PER_DEGREE: f64 = 1e7;

/// Keys can outweigh all else in the file. Past this many bytes of them, the map only counts deliveries.
const MAX_KEY_BYTES: usize = 2_000_000;

/// What the map calls the deliveries that lie in no region.
pub const OUTSIDE: &str = "Outside all regions";

#[derive(Default)]
pub struct Map {
    pub title: String,
    pub borders: Vec<Border>,
    pub clusters: Vec<Cluster>,
    pub layers: Vec<Layer>,
    /// Short segments, drawn once the view is close enough to tell their ends apart.
    pub links: Vec<[[f64; 2]; 2]>,
    /// What has happened since the last run, region by region. Each region's most important change is first.
    pub changes: Vec<(String, Vec<Change>)>,
    /// The deliveries behind the points. This is empty if the job does not list them.
    pub deliveries: Vec<Delivery>,
    /// The names and figures of totals that have no points on the map.
    pub undrawn: Vec<(String, u64)>,
}

pub struct Delivery {
    pub key: String,
    pub position: [f64; 2],
    /// An index into the map's `clusters`. A delivery without one belongs to a layer.
    pub cluster: Option<usize>,
}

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

    pub fn html(&self) -> String {
        let order = self.largest_first();
        let mut packer = Packer { meridian: meridian(self.positions()), bytes: Vec::new() };
        let colours =
            colours(&Vec::from_iter(order.iter().map(|&index| &self.clusters[index])), packer.meridian);
        let data = self.data(order.into_iter().zip(colours), &mut packer);
        page(&self.title, &data, &packer, None)
    }

    /// Gives the indexes of the clusters in the order in which the page lists them.
    fn largest_first(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.clusters.len());
        order.sort_by_key(|&index| Reverse(self.clusters[index].size));
        order
    }

    /// Describes the map for the page. `coloured` gives each cluster's index and colour, largest cluster first.
    fn data(&self, coloured: impl Iterator<Item = (usize, usize)>, packer: &mut Packer) -> serde_json::Value {
        let deliveries = DeliveriesByPoint::new(&self.deliveries);

        // The page reads these fields in templates/map/data.js.
        let clusters = Vec::from_iter(coloured.map(|(index, colour)| {
            let cluster = &self.clusters[index];
            json!({
                "id": cluster.id, "region": cluster.region, "size": cluster.size, "colour": colour,
                "centroid": packer.pack(&[cluster.centroid]),
                "outline": packer.pack(&cluster.outline),
                "points": packer.pack(&cluster.points),
                "counts": deliveries.counts(Some(index), &cluster.points),
                "keys": deliveries.keys(Some(index), &cluster.points),
            })
        }));
        let layers = Vec::from_iter(self.layers.iter().map(|layer| {
            json!({
                "name": layer.name, "tone": layer.tone, "count": layer.count,
                "points": packer.pack(&layer.points),
                "counts": deliveries.counts(None, &layer.points),
                "keys": deliveries.keys(None, &layer.points),
            })
        }));
        let changes = Vec::from_iter(self.ranked_changes().map(|(region, change)| {
            json!({
                "id": change.id, "region": region, "kind": change.kind, "sentence": change.sentence(),
                "position": packer.pack(change.position().as_slice()),
            })
        }));
        let undrawn =
            Vec::from_iter(self.undrawn.iter().map(|(name, count)| json!({ "name": name, "count": count })));
        let borders = Vec::from_iter(self.borders.iter().map(|border| {
            let rings = Vec::from_iter(border.rings.iter().map(|ring| packer.pack(ring)));
            json!({ "name": border.name, "rings": rings })
        }));
        let links = Vec::from_iter(self.links.iter().filter(|link| link.iter().all(is_finite)).copied());
        let links = packer.pack(links.as_flattened());
        json!({
            "meridian": packer.meridian, "unitsPerDegree": UNITS_PER_DEGREE, "palette": PALETTE,
            "clusters": clusters, "layers": layers, "borders": borders, "links": links,
            "changes": changes, "undrawn": undrawn,
        })
    }

    /// Lists every region's first change, then every region's second, and so on. Larger ones lead each round.
    fn ranked_changes(&self) -> impl Iterator<Item = (&str, &Change)> {
        let mut ranked = Vec::new();
        for (region, changes) in &self.changes {
            ranked.extend(changes.iter().enumerate().map(|(rank, change)| (rank, region.as_str(), change)));
        }
        ranked.sort_by_key(|&(rank, _, change)| {
            (rank, Reverse(change.size.abs_diff(change.previous_size.unwrap_or(0))))
        });
        ranked.into_iter().map(|(_, region, change)| (region, change))
    }

    fn positions(&self) -> impl Iterator<Item = [f64; 2]> {
        let changes = self.changes.iter().flat_map(|(_, changes)| changes);
        let clusters = self
            .clusters
            .iter()
            .flat_map(|cluster| cluster.points.iter().chain(&cluster.outline).chain([&cluster.centroid]));
        clusters
            .chain(self.layers.iter().flat_map(|layer| &layer.points))
            .chain(self.borders.iter().flat_map(|border| border.rings.iter().flatten()))
            .chain(self.links.as_flattened())
            .copied()
            .chain(changes.filter_map(Change::position))
    }
}

/// Fills in the page. `comparison` is the style and the script that only a comparison's page has.
fn page(title: &str, data: &serde_json::Value, packer: &Packer, comparison: Option<(&str, &str)>) -> String {
    let (style, script) = comparison.unwrap_or_default();
    let values = context! {
        title => title,
        style => [STYLE, style].concat(),
        script => [SCRIPT, script].concat(),
        is_comparison => comparison.is_some(),
        data => Serde(data),
        positions => STANDARD.encode(&packer.bytes),
    };
    Environment::new()
        .render_named_str("page.html", PAGE, values)
        .expect("the embedded page renders whatever the data")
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

/// Gathers every position into one array of little-endian `i32` pairs.
struct Packer {
    meridian: f64,
    bytes: Vec<u8>,
}

impl Packer {
    /// Gives the range of positions, end excluded, that these now take up.
    fn pack(&mut self, positions: &[[f64; 2]]) -> [usize; 2] {
        let start = self.bytes.len() / 8;
        for &position in positions.iter().filter(|position| is_finite(position)) {
            self.bytes.extend(units(self.meridian, position).into_iter().flat_map(i32::to_le_bytes));
        }
        [start, self.bytes.len() / 8]
    }
}

/// Rounds a position to the whole units in which the page gets it.
fn units(meridian: f64, [longitude, latitude]: [f64; 2]) -> [i32; 2] {
    [east_of(meridian, longitude), latitude].map(|degrees| (degrees * UNITS_PER_DEGREE).round() as i32)
}

fn is_finite(position: &[f64; 2]) -> bool {
    position.iter().all(|degrees| degrees.is_finite())
}

fn east_of(meridian: f64, longitude: f64) -> f64 {
    (longitude - meridian + 180.0).rem_euclid(360.0) - 180.0
}

/// The longitude opposite the widest empty band, so that the map's seam cuts through nothing.
fn meridian(positions: impl Iterator<Item = [f64; 2]>) -> f64 {
    let mut taken = [false; 360];
    for position in positions.filter(is_finite) {
        taken[position[0].rem_euclid(360.0) as usize % 360] = true;
    }
    let free_from = |start: usize| (start..start + 360).take_while(|degree| !taken[degree % 360]).count();
    match (0..360).map(|start| (free_from(start), start)).max() {
        Some((width @ 1..360, start)) => east_of(0.0, start as f64 + width as f64 / 2.0 + 180.0),
        _ => 0.0,
    }
}

/// An index into `PALETTE` for each cluster: in turn, each takes the colour least like those around it.
fn colours(clusters: &[&Cluster], meridian: f64) -> Vec<usize> {
    const NEAREST: usize = 12;
    const OVERLAPPING: usize = 32;
    let flat = |position: &[f64; 2]| match is_finite(position) {
        true => [
            east_of(meridian, position[0]),
            position[1].clamp(-85.0, 85.0).to_radians().tan().asinh().to_degrees(),
        ],
        false => [0.0; 2],
    };
    let boxes = Vec::from_iter(clusters.iter().map(|cluster| {
        AABB::from_points(&Vec::from_iter(cluster.outline.iter().chain([&cluster.centroid]).map(flat)))
    }));
    let entries =
        boxes.iter().enumerate().map(|(at, area)| GeomWithData::new(Rectangle::from_aabb(*area), at));
    let tree = RTree::bulk_load(entries.collect());

    let mut chosen: Vec<usize> = Vec::with_capacity(clusters.len());
    for (at, cluster) in clusters.iter().enumerate() {
        let nearest = tree.nearest_neighbor_iter(flat(&cluster.centroid)).take(NEAREST).zip(1..);
        let overlapping = tree.locate_in_envelope_intersecting(boxes[at]).take(OVERLAPPING);
        let mut likeness = [0.0; PALETTE.len()];
        for (other, rank) in nearest.chain(overlapping.map(|other| (other, 2))) {
            let Some(&colour) = chosen.get(other.data) else { continue };
            for (step, share) in [(0, 1.0), (1, 0.25), (PALETTE.len() - 1, 0.25)] {
                likeness[(colour + step) % PALETTE.len()] += share / f64::from(rank);
            }
        }
        // Ties go to a different colour each time, which brings the whole palette into use.
        let candidates = (0..PALETTE.len()).map(|step| (at * 4 + 5 + step) % PALETTE.len());
        chosen.push(candidates.min_by(|&a, &b| likeness[a].total_cmp(&likeness[b])).unwrap_or(0));
    }
    chosen
}

#[cfg(test)]
#[path = "map_browser.rs"]
mod browser;
#[cfg(test)]
#[path = "map_test.rs"]
mod tests;
