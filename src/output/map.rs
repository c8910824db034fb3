//! The map: one HTML file that needs no network. Positions are `[longitude, latitude]`.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use serde_json::json;

use crate::results::picture::{Cluster, Layer};

const PAGE: &str = include_str!("../../templates/map/page.html");
const STYLE: &str = include_str!("../../templates/map/map.css");
const SCRIPT: &str = concat!(
    include_str!("../../templates/map/data.js"),
    include_str!("../../templates/map/view.js"),
    include_str!("../../templates/map/points.js"),
    include_str!("../../templates/map/shapes.js"),
    include_str!("../../templates/map/tiles.js"),
    include_str!("../../templates/map/panel.js"),
    include_str!("../../templates/map/main.js"),
);

/// In order of hue, so that only colours next to each other here look alike.
const PALETTE: [&str; 9] =
    ["#ff7a85", "#ffa14f", "#f7dc5c", "#a3e062", "#3fdcae", "#4fd2f7", "#6f9dff", "#b78cff", "#ff8ad8"];

/// About a centimetre, and 180° still fits an `i32`.
const UNITS_PER_DEGREE: f64 = 1e7;

#[derive(Default)]
pub struct Map {
    pub title: String,
    pub borders: Vec<Border>,
    pub clusters: Vec<Cluster>,
    pub layers: Vec<Layer>,
    /// Short segments, drawn once the view is close enough to tell their ends apart.
    pub links: Vec<[[f64; 2]; 2]>,
}

#[derive(Default)]
pub struct Border {
    pub name: String,
    pub rings: Vec<Vec<[f64; 2]>>,
}

impl Map {
    pub fn html(&self) -> String {
        let mut clusters: Vec<&Cluster> = self.clusters.iter().collect();
        clusters.sort_by_key(|cluster| Reverse(cluster.size));
        let mut packer = Packer { meridian: meridian(self.positions()), bytes: Vec::new() };
        let colours = colours(&clusters, packer.meridian);

        // The page reads these fields in templates/map/data.js.
        let clusters = Vec::from_iter(clusters.iter().zip(colours).map(|(cluster, colour)| {
            json!({
                "id": cluster.id, "region": cluster.region, "size": cluster.size, "colour": colour,
                "centroid": packer.pack(&[cluster.centroid]),
                "outline": packer.pack(&cluster.outline),
                "points": packer.pack(&cluster.points),
            })
        }));
        let layers = Vec::from_iter(self.layers.iter().map(|layer| {
            let points = packer.pack(&layer.points);
            json!({ "name": layer.name, "tone": layer.tone, "count": layer.count, "points": points })
        }));
        let borders = Vec::from_iter(self.borders.iter().map(|border| {
            let rings = Vec::from_iter(border.rings.iter().map(|ring| packer.pack(ring)));
            json!({ "name": border.name, "rings": rings })
        }));
        let links = Vec::from_iter(self.links.iter().filter(|link| link.iter().all(is_finite)).copied());
        let links = packer.pack(links.as_flattened());
        let data = json!({
            "meridian": packer.meridian, "unitsPerDegree": UNITS_PER_DEGREE, "palette": PALETTE,
            "clusters": clusters, "layers": layers, "borders": borders, "links": links,
        });

        let values = context! {
            title => self.title.as_str(),
            style => STYLE,
            script => SCRIPT,
            data => Serde(data),
            positions => STANDARD.encode(packer.bytes),
        };
        Environment::new()
            .render_named_str("page.html", PAGE, values)
            .expect("the embedded page renders whatever the data")
    }

    fn positions(&self) -> impl Iterator<Item = &[f64; 2]> {
        let clusters = self
            .clusters
            .iter()
            .flat_map(|cluster| cluster.points.iter().chain(&cluster.outline).chain([&cluster.centroid]));
        clusters
            .chain(self.layers.iter().flat_map(|layer| &layer.points))
            .chain(self.borders.iter().flat_map(|border| border.rings.iter().flatten()))
            .chain(self.links.as_flattened())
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
        for &[longitude, latitude] in positions.iter().filter(|position| is_finite(position)) {
            for degrees in [east_of(self.meridian, longitude), latitude] {
                self.bytes.extend(((degrees * UNITS_PER_DEGREE).round() as i32).to_le_bytes());
            }
        }
        [start, self.bytes.len() / 8]
    }
}

fn is_finite(position: &[f64; 2]) -> bool {
    position.iter().all(|degrees| degrees.is_finite())
}

fn east_of(meridian: f64, longitude: f64) -> f64 {
    (longitude - meridian + 180.0).rem_euclid(360.0) - 180.0
}

/// The longitude opposite the widest empty band, so that the map's seam cuts through nothing.
fn meridian<'a>(positions: impl Iterator<Item = &'a [f64; 2]>) -> f64 {
    let mut taken = [false; 360];
    for position in positions.filter(|position| is_finite(position)) {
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
#[path = "map_test.rs"]
mod tests;
