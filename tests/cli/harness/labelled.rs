//! Generated shapes whose clusters are known, and the scores of a result on them.

use std::collections::HashMap;
use std::f64::consts::{PI, TAU};
use std::hash::Hash;

use fastrand::Rng;

use super::{BERLIN, Place, Project, Server, offset, unique};

/// Metres east and north.
pub type Metres = [f64; 2];

pub struct Labelled {
    pub name: String,
    pub places: Vec<Place>,
    /// One or more right answers, each with a label for every place. 0 is planted noise.
    pub answers: Vec<Vec<u32>>,
}

pub struct Score {
    /// The best adjusted Rand index over the answers. Noise is left out, and an unassigned point stands alone.
    pub rand_index: f64,
    /// The share of the planted noise that is unassigned, if there is any.
    pub noise_left_out: Option<f64>,
}

pub fn blob(rng: &mut Rng, [east, north]: Metres, deviation: f64, count: usize) -> Vec<Metres> {
    let point = |_| {
        let (distance, angle) = (deviation * (-2.0 * (1.0 - rng.f64()).ln()).sqrt(), TAU * rng.f64());
        [east + distance * angle.cos(), north + distance * angle.sin()]
    };
    (0..count).map(point).collect()
}

/// Evenly at random in a box, whose south-western corner is given.
pub fn patch(rng: &mut Rng, [east, north]: Metres, [width, height]: Metres, count: usize) -> Vec<Metres> {
    (0..count).map(|_| [east + width * rng.f64(), north + height * rng.f64()]).collect()
}

/// Scattered along a curve, whose parameter runs from 0 to 1.
fn ribbon(rng: &mut Rng, deviation: f64, count: usize, curve: impl Fn(f64) -> Metres) -> Vec<Metres> {
    let point = |_| {
        let centre = curve(rng.f64());
        blob(rng, centre, deviation, 1)[0]
    };
    (0..count).map(point).collect()
}

fn arc([east, north]: Metres, radius: f64, from: f64, turn: f64) -> impl Fn(f64) -> Metres {
    move |along| [east + radius * (from + along * turn).cos(), north + radius * (from + along * turn).sin()]
}

/// Eight sets of about 2 km, each of one kind of difficulty.
pub fn generated(seed: u64) -> Vec<Labelled> {
    let rng = &mut Rng::with_seed(seed);
    let touching = (0..9)
        .map(|at| blob(rng, [at % 3, at / 3].map(|step| f64::from(step) * 450.0), 100.0, 150))
        .collect();
    let unequal = vec![
        blob(rng, [0.0, 0.0], 40.0, 600),
        blob(rng, [700.0, 0.0], 110.0, 200),
        blob(rng, [300.0, 800.0], 50.0, 30),
    ];
    let rings = [300.0, 800.0]
        .map(|radius| ribbon(rng, 20.0, radius as usize, arc([0.0, 0.0], radius, 0.0, TAU)))
        .into();
    let moons = vec![
        ribbon(rng, 35.0, 400, arc([0.0, 0.0], 600.0, 0.0, PI)),
        ribbon(rng, 35.0, 400, arc([600.0, 250.0], 600.0, PI, PI)),
    ];
    let streets =
        (0..3).map(|at| ribbon(rng, 8.0, 350, |along| [1800.0 * along, f64::from(at) * 150.0])).collect();
    let mut busy = vec![blob(rng, [0.0, 0.0], 120.0, 500), blob(rng, [900.0, 0.0], 120.0, 300)];
    busy[0].extend([[0.0, 0.0]; 300]);
    let blobs = vec![blob(rng, [400.0, 500.0], 50.0, 500), blob(rng, [1400.0, 1300.0], 70.0, 500)];
    let blocks = vec![
        patch(rng, [300.0, 300.0], [1300.0, 250.0], 700),
        patch(rng, [700.0, 1000.0], [500.0, 600.0], 700),
    ];
    let mut floor = || patch(rng, [0.0, 0.0], [1900.0, 1900.0], 200);
    let sets = [
        ("touching blobs", touching, Vec::new()),
        ("unequal blobs", unequal, Vec::new()),
        ("rings", rings, Vec::new()),
        ("moons", moons, Vec::new()),
        ("streets", streets, Vec::new()),
        ("a busy address", busy, Vec::new()),
        ("blobs in noise", blobs, floor()),
        ("blocks in noise", blocks, floor()),
    ];
    let label = |(name, clusters, noise): (&str, Vec<Vec<Metres>>, Vec<Metres>)| {
        let groups = (0..).zip([noise].into_iter().chain(clusters));
        let points = groups.flat_map(|(label, points)| points.into_iter().map(move |point| (point, label)));
        let (places, labels) =
            points.map(|([east, north], label)| (offset(BERLIN, east, north), label)).unzip();
        Labelled { name: name.into(), places, answers: vec![labels] }
    };
    sets.into_iter().map(label).collect()
}

/// Clusters each set as a region of one new tenant, with a radius of 300 m.
pub fn score(server: &Server, sets: &[Labelled]) -> Vec<Score> {
    let (project, tenant, mut first) = (Project::new(server), unique("tenant"), 0);
    for (number, set) in sets.iter().enumerate() {
        server.add("Delivery", &tenant, &set.places);
        server.set(&tenant, first..first + set.places.len() as u64, "shape", &number.to_string());
        first += set.places.len() as u64;
    }
    project.write(
        "gdsrun.toml",
        format!("jobs.cluster.radius_m = 300\ntenants.{tenant}.regions.property = 'shape'"),
    );
    project.cluster(&tenant, &[]);
    let mut found = server.clusters(&tenant).into_iter();
    let score = |set: &Labelled| {
        let found: Vec<_> = found.by_ref().take(set.places.len()).collect();
        let noise: Vec<_> = found.iter().zip(&set.answers[0]).filter(|(_, label)| **label == 0).collect();
        let left_out = noise.iter().filter(|(id, _)| id.is_none()).count();
        Score {
            rand_index: set.answers.iter().map(|answer| rand_index(answer, &found)).fold(f64::MIN, f64::max),
            noise_left_out: (!noise.is_empty()).then(|| left_out as f64 / noise.len() as f64),
        }
    };
    sets.iter().map(score).collect()
}

/// The adjusted Rand index of Hubert and Arabie, over the points whose label is not 0.
pub fn rand_index(labels: &[u32], found: &[Option<String>]) -> f64 {
    fn pairs<T: Hash + Eq>(groups: impl Iterator<Item = T>) -> f64 {
        let mut sizes = HashMap::new();
        groups.for_each(|group| *sizes.entry(group).or_insert(0.0) += 1.0);
        sizes.values().map(|size| size * (size - 1.0) / 2.0).sum()
    }
    let points = || labels.iter().zip(found).filter(|(label, _)| **label > 0);
    let (planted, all) = (pairs(points().map(|(label, _)| label)), pairs(points().map(|_| ())));
    let together = pairs(points().filter_map(|(_, id)| id.as_ref()));
    let both = pairs(points().filter(|(_, id)| id.is_some()));
    let by_chance = planted * together / all;
    (both - by_chance) / ((planted + together) / 2.0 - by_chance)
}
