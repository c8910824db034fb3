use std::collections::HashMap;
use std::f64::consts::TAU;

use fastrand::Rng;
use proptest::prelude::*;

use super::*;

type Metres = [f64; 2];

const USUAL: ShapeSettings =
    ShapeSettings { radius_m: 200.0, min_cluster_size: 5, detail: 1.0, max_extent_m: None };

/// Squares of 150 m stand in for the communities, which likewise cut across the shapes.
fn find(points: &[Metres], weights: &[u32], rules: ShapeSettings) -> Vec<Option<u32>> {
    let space = Space { dimensions: 2, place: 2, coordinates: points.concat() };
    let mut squares = HashMap::new();
    let community = |(point, site): (&Metres, u32)| {
        *squares.entry(point.map(|axis| (axis / 150.0).floor() as i64)).or_insert(site)
    };
    let communities: Vec<_> = points.iter().zip(0..).map(community).collect();
    let neighbours = Neighbours::find(&space, NEIGHBOURS, rules.radius_m);
    clusters(&space, &neighbours, weights, &communities, rules)
}

/// How many sites each cluster has, the largest first.
fn sizes(labels: &[Option<u32>]) -> Vec<usize> {
    let mut labels: Vec<_> = labels.iter().flatten().collect();
    labels.sort();
    let mut sizes: Vec<_> = labels.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    sizes.sort_by(|a, b| b.cmp(a));
    sizes
}

fn blob(rng: &mut Rng, [x, y]: Metres, deviation: f64, count: usize) -> Vec<Metres> {
    let point = |_| {
        let (distance, angle) = (deviation * (-2.0 * (1.0 - rng.f64()).ln()).sqrt(), TAU * rng.f64());
        [x + distance * angle.cos(), y + distance * angle.sin()]
    };
    (0..count).map(point).collect()
}

fn patch(rng: &mut Rng, [width, height]: Metres, count: usize) -> Vec<Metres> {
    (0..count).map(|_| [width * rng.f64(), height * rng.f64()]).collect()
}

fn apart(a: Metres, b: Metres) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

#[test]
fn a_random_ribbon_is_nearly_always_one_cluster() {
    let pieces =
        |seed| sizes(&find(&patch(&mut Rng::with_seed(seed), [5000.0, 20.0], 1000), &[1; 1000], USUAL));
    let found: Vec<_> = (0..20).map(pieces).collect();
    assert!(found.iter().filter(|sizes| sizes.len() == 1 && sizes[0] > 980).count() >= 18, "{found:?}");
}

#[test]
fn blobs_that_touch_are_told_apart_and_keep_their_tails() {
    for seed in 0..5 {
        let rng = &mut Rng::with_seed(seed);
        let points = [blob(rng, [0.0, 0.0], 60.0, 500), blob(rng, [270.0, 0.0], 60.0, 500)].concat();
        let found = sizes(&find(&points, &[1; 1000], USUAL));
        assert!(found[0] < 540 && found[1] > 420, "{found:?}");
    }
}

#[test]
fn a_floor_of_noise_joins_no_blob() {
    let rng = &mut Rng::with_seed(1);
    let points = [
        blob(rng, [400.0, 500.0], 40.0, 800),
        blob(rng, [1100.0, 500.0], 40.0, 800),
        patch(rng, [1500.0, 1000.0], 150),
    ]
    .concat();
    let labels = find(&points, &[1; 1750], USUAL);
    assert!(sizes(&labels[..800])[0] > 600 && sizes(&labels[800..1600])[0] > 600);
    assert!(labels[1600..].iter().filter(|label| label.is_none()).count() > 100, "{:?}", sizes(&labels));
}

#[test]
fn a_clean_blob_keeps_its_tail_whatever_the_sample() {
    for seed in 0..12 {
        let points = blob(&mut Rng::with_seed(seed), [0.0, 0.0], 150.0, 2000);
        let found = sizes(&find(&points, &[1; 2000], USUAL));
        assert!(found[0] >= 1940, "seed {seed}: {found:?}");
    }
}

#[test]
fn the_noise_left_out_grows_with_the_floor_without_a_jump() {
    let rng = &mut Rng::with_seed(1);
    let points = [blob(rng, [500.0, 500.0], 70.0, 1000), patch(rng, [1000.0, 1000.0], 200)].concat();
    let lost_of_the_blob = |floor: usize| {
        let labels = find(&points[..1000 + floor], &[1; 1200][..1000 + floor], USUAL);
        labels[..1000].iter().filter(|label| label.is_none()).count()
    };
    let lost: Vec<_> = (0..=200).step_by(10).map(lost_of_the_blob).collect();
    assert!(lost[0] < 10 && lost.windows(2).all(|two| two[0].abs_diff(two[1]) < 50), "{lost:?}");
}

#[test]
fn busy_addresses_do_not_cut_their_blob_into_core_and_ring() {
    for (seed, stack) in [(1, 100), (2, 300), (3, 3000)] {
        let points =
            [vec![[0.0, 0.0], [15.0, 0.0]], blob(&mut Rng::with_seed(seed), [0.0, 0.0], 120.0, 600)].concat();
        let found = sizes(&find(&points, &[vec![stack; 2], vec![1; 600]].concat(), USUAL));
        assert!(found[0] >= 585, "a stack of {stack}: {found:?}");
    }
}

#[test]
fn more_detail_gives_more_clusters() {
    let rng = &mut Rng::with_seed(1);
    let centres = patch(rng, [1500.0, 1500.0], 40);
    let points: Vec<_> = centres.into_iter().flat_map(|centre| blob(rng, centre, 60.0, 100)).collect();
    let counts = [0.2, 1.0, 5.0]
        .map(|detail| sizes(&find(&points, &[1; 4000], ShapeSettings { detail, ..USUAL })).len());
    assert!(counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
}

proptest! {
    #![proptest_config(crate::seeded(60))]

    #[test]
    fn clusters_are_heavy_close_and_within_their_extent(
        seed: u64,
        count in 1..300usize,
        side in prop::sample::select(vec![0.001, 300.0, 3000.0]),
        min_cluster_size in 1..20u64,
        max_extent_m in prop::option::of(50.0..1000.0),
    ) {
        let rng = &mut Rng::with_seed(seed);
        let (points, rules) = (patch(rng, [side, side / 3.0], count), ShapeSettings { min_cluster_size, max_extent_m, ..USUAL });
        let weights: Vec<_> = (0..count).map(|_| if rng.u8(..10) == 0 { rng.u32(2..40) } else { 1 }).collect();
        let labels = find(&points, &weights, rules);
        for (site, label) in labels.iter().enumerate() {
            let members: Vec<_> = (0..count).filter(|&other| labels[other] == *label).collect();
            let distances = || members.iter().filter(|&&other| other != site).map(|&other| apart(points[site], points[other]));
            if label.is_none() {
                let least = min_cluster_size.max(2);
                prop_assert!(u64::from(weights[site]) < least);
                continue;
            }
            prop_assert!(members.iter().map(|&member| u64::from(weights[member])).sum::<u64>() >= min_cluster_size);
            prop_assert!(members.len() == 1 || distances().any(|metres| metres <= rules.radius_m));
            prop_assert!(distances().all(|metres| max_extent_m.is_none_or(|limit| metres <= limit)));
        }
    }
}
