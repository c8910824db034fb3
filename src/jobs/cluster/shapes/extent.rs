//! Cuts clusters that reach further than `max_extent_m`.

use std::f64::consts::PI;

use super::tuning::TUNING;
use crate::geo::Space;

/// How many directions a cluster's width is measured in. This many bound its diameter to within 0.5%.
const DIRECTIONS: u32 = 16;

type Vector = [f64; 3];

/// Cuts clusters in two until no two sites of one label are more than `limit` metres apart.
pub fn cut(space: &Space, labels: &mut [Option<u32>], limit: f64) {
    let place = |site: u32| {
        let point = &space.point(site as usize)[..space.place];
        std::array::from_fn(|axis| point.get(axis).copied().unwrap_or(0.0))
    };
    let mut sites: Vec<_> =
        (0..labels.len() as u32).filter(|&site| labels[site as usize].is_some()).collect();
    sites.sort_by_key(|&site| labels[site as usize]);
    let mut pending = Vec::from_iter(sites.chunk_by_mut(|&a, &b| labels[a as usize] == labels[b as usize]));
    while let Some(members) = pending.pop() {
        let (direction, extent) = longest(&members.iter().map(|&site| place(site)).collect::<Vec<_>>());
        if extent <= limit || members.len() == 1 {
            let first = members.iter().min().copied();
            for &site in members.iter() {
                labels[site as usize] = first;
            }
            continue;
        }
        let along = |site: u32| dot(place(site), direction);
        members.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
        let at = where_to_cut(&members.iter().map(|&site| along(site)).collect::<Vec<_>>(), extent / limit);
        let (first_side, second_side) = members.split_at_mut(at);
        pending.push(first_side);
        pending.push(second_side);
    }
}

/// Returns how many of the sorted `offsets` go to the first side of a cut. `limits` is the cluster's length
/// in multiples of the limit. A cluster of three limits is cut 1 : 2, so that it ends up in thirds.
fn where_to_cut(offsets: &[f64], limits: f64) -> usize {
    let (start, length) = (offsets[0], offsets[offsets.len() - 1] - offsets[0]);
    let pieces = limits.ceil().clamp(2.0, 1e6);
    let aim = start + length * (pieces / 2.0).floor() / pieces;
    // Only spare length may be spent on a gap, or the cut would cost one more piece.
    let leeway = length * ((pieces - limits) / (2.0 * limits)).clamp(0.0, TUNING.leeway);
    let gap = |at: usize| offsets[at] - offsets[at - 1];
    let near =
        (1..offsets.len()).filter(|&at| offsets[at] >= aim - leeway && offsets[at - 1] <= aim + leeway);
    near.max_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(offsets.len() / 2)
}

/// Returns the direction in which the points are widest, and an upper bound on the distance between any two.
fn longest(points: &[Vector]) -> (Vector, f64) {
    // Two axes span the points' own plane, which on the sphere is tilted; the rest is thickness.
    let offsets: Vec<_> = points.iter().map(|&point| add(point, points[0], -1.0)).collect();
    let flatten = |offset: Vector, axis: Vector| add(offset, axis, -dot(offset, axis));
    let first = unit(farthest(offsets.iter().copied()));
    let second = unit(flatten(farthest(offsets.iter().map(|&offset| flatten(offset, first))), first));
    let rest = farthest(offsets.iter().map(|&offset| flatten(flatten(offset, first), second)));

    let step = PI / f64::from(DIRECTIONS);
    let widths = (0..DIRECTIONS).map(|turn| {
        let (sin, cos) = (f64::from(turn) * step).sin_cos();
        let direction = add(first.map(|value| value * cos), second, sin);
        let along = offsets.iter().map(|&offset| dot(offset, direction));
        let (least, most) = along.fold((0.0, 0.0), |(least, most), at| (at.min(least), at.max(most)));
        (direction, most - least)
    });
    let (direction, width) = widths.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    (direction, (width / (step / 2.0).cos()).hypot(2.0 * dot(rest, rest).sqrt()))
}

fn farthest(vectors: impl Iterator<Item = Vector>) -> Vector {
    vectors.max_by(|&a, &b| dot(a, a).total_cmp(&dot(b, b))).unwrap_or_default()
}

/// Scales a vector to length 1. Returns zero for one so short that its direction is rounding error.
fn unit(vector: Vector) -> Vector {
    let length = dot(vector, vector).sqrt();
    if length < 1e-6 { [0.0; 3] } else { vector.map(|value| value / length) }
}

/// Returns `a + times * b`.
fn add(a: Vector, b: Vector, times: f64) -> Vector {
    std::array::from_fn(|axis| a[axis] + times * b[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
