//! Colours the clusters so that neighbours differ.

use std::collections::{BTreeSet, HashMap};

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::packing::{east_of, is_finite, units};
use crate::results::picture::Cluster;

/// The clusters' colours. They are in order of hue, so that only colours next to each other here look alike.
pub const PALETTE: [&str; 9] =
    ["#ff7a85", "#ffa14f", "#f7dc5c", "#a3e062", "#3fdcae", "#4fd2f7", "#6f9dff", "#b78cff", "#ff8ad8"];

/// Returns an index into `PALETTE` for each cluster. Each cluster in turn takes the colour least like those
/// around it.
pub fn colours(clusters: &[&Cluster], meridian: f64) -> Vec<usize> {
    const NEAREST: usize = 12;
    const OVERLAPPING: usize = 32;
    let flat = |position: &[f64; 2]| {
        if !is_finite(position) {
            return [0.0; 2];
        }
        [
            east_of(meridian, position[0]),
            position[1].clamp(-85.0, 85.0).to_radians().tan().asinh().to_degrees(),
        ]
    };
    let boxes: Vec<_> = clusters
        .iter()
        .map(|cluster| {
            AABB::from_points(
                &cluster.outline.iter().chain([&cluster.centroid]).map(flat).collect::<Vec<_>>(),
            )
        })
        .collect();
    let entries =
        boxes.iter().enumerate().map(|(at, area)| GeomWithData::new(Rectangle::from_aabb(*area), at));
    let tree = RTree::bulk_load(entries.collect());

    let mut zones_at: HashMap<[i32; 2], Vec<usize>> = HashMap::new();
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
        // Zones that share a corner are neighbours for certain, which outweighs any guess from their boxes.
        let mut touching = BTreeSet::new();
        for &corner in cluster.zone.iter().flat_map(|zone| zone.polygons.iter().flatten().flatten()) {
            let zones = zones_at.entry(units(0.0, corner)).or_default();
            touching.extend(zones.iter().filter_map(|&other| chosen.get(other).copied()));
            zones.push(at);
        }
        for colour in touching {
            likeness[colour] += 100.0;
        }
        // Ties go to a different colour each time, which brings the whole palette into use.
        let candidates = (0..PALETTE.len()).map(|step| (at * 4 + 5 + step) % PALETTE.len());
        chosen.push(candidates.min_by(|&a, &b| likeness[a].total_cmp(&likeness[b])).unwrap_or(0));
    }
    chosen
}
