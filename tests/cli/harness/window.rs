//! A generated city with steady demand, and runs on a window that rolls over its days.

use std::collections::HashSet;

use fastrand::Rng;
use itertools::Itertools;
use serde_json::Value;

use super::labelled::{Metres, blob, patch};
use super::{BERLIN, Project, Server, offset, unique};

/// Each delivery's group.
type Ids = Vec<Option<String>>;

pub struct Window<'a> {
    pub server: &'a Server,
    pub project: Project,
    pub tenant: String,
    /// The day of each delivery, in the order of their ids.
    pub days: Vec<usize>,
    points: Vec<Metres>,
    length: usize,
}

/// Each day's deliveries in districts that overlap, so that many valleys are doubtful. Positions are rounded to
/// a grid of 10 m, as published ones often are.
pub fn steady_days(seed: u64, days: usize, a_day: usize) -> Vec<Vec<Metres>> {
    let (rng, side) = (&mut Rng::with_seed(seed), 200.0 * (a_day as f64).sqrt());
    let districts = patch(rng, [0.0, 0.0], [side, side], a_day / 4);
    let mut delivery = |_| {
        let district = rng.usize(..districts.len());
        blob(rng, districts[district], 50.0 + 10.0 * (district % 7) as f64, 1)[0]
            .map(|axis| (axis / 10.0).round() * 10.0)
    };
    (0..days).map(|_| (0..a_day).map(&mut delivery).collect()).collect()
}

/// Like `steady_days`, but the demand grows by a hundredth a day in the city's west.
pub fn growing_days(seed: u64, days: usize, a_day: usize) -> Vec<Vec<Metres>> {
    let middle = 100.0 * (2.0 * a_day as f64).sqrt();
    let thinned = |(day, points): (usize, Vec<Metres>)| {
        let western = a_day * (100 + day) / 100;
        let is_kept = |(at, point): &(usize, Metres)| *at < if point[0] < middle { western } else { a_day };
        points.into_iter().enumerate().filter(is_kept).map(|(_, point)| point).collect()
    };
    steady_days(seed, days, 2 * a_day).into_iter().enumerate().map(thinned).collect()
}

impl<'a> Window<'a> {
    /// Night N clusters the `length` days before day N.
    pub fn new(server: &'a Server, by_day: &[Vec<Metres>], length: usize) -> Self {
        let (project, tenant) = (Project::new(server), unique("tenant"));
        let days: Vec<_> =
            by_day.iter().enumerate().flat_map(|(day, points)| vec![day; points.len()]).collect();
        let places = by_day.iter().flatten().map(|&[east, north]| offset(BERLIN, east, north));
        server.add("Delivery", &tenant, &Vec::from_iter(places));
        let dating = "MATCH (d:Delivery {tenant_id: $tenant}) SET d.day = $days[d.id]";
        server.query_with(dating, serde_json::json!({ "tenant": tenant, "days": days }));
        project.select_only(&format!("$night - {length} <= d.day < $night"));
        project.write(
            "queries/zones/select.cypher",
            project.read("queries/cluster/select.cypher").replace("cluster_id", "zone_id"),
        );
        project.write("gdsrun.toml", "jobs.cluster.params.night = 0\n[jobs.zones]\nparams.night = 0");
        Self { server, project, tenant, days, points: by_day.concat(), length }
    }

    /// The report of its one region.
    pub fn run(&self, night: usize, more: &[&str]) -> Value {
        let set = format!("params.night={night}");
        self.project.cluster(&self.tenant, &[&["--set", &set], more].concat())["regions"][0].take()
    }

    /// Runs the first night and `nights` more. Of the deliveries that had an id and are still in the window, it
    /// gives the share that has the same one: overnight on average, and from the first night to the last.
    pub fn ids_kept(&self, nights: usize, more: &[&str]) -> [f64; 2] {
        let ids: Vec<_> = (0..=nights)
            .map(|night| {
                self.run(self.length + night, more);
                self.server.clusters(&self.tenant)
            })
            .collect();
        [
            (1..=nights).map(|night| self.kept(&ids, night - 1, night)).sum::<f64>() / nights as f64,
            self.kept(&ids, 0, nights),
        ]
    }

    fn kept(&self, ids: &[Ids], from: usize, to: usize) -> f64 {
        let staying: Vec<_> =
            (0..self.days.len()).filter(|&at| ids[from][at].is_some() && self.days[at] >= to).collect();
        staying.iter().filter(|&&at| ids[from][at] == ids[to][at]).count() as f64 / staying.len() as f64
    }
}

/// How the stored result has fared over many nights.
#[derive(Debug)]
pub struct Season {
    /// The share of the deliveries that keep their id, on an average night.
    pub overnight: f64,
    /// The share of the *settled* groups that are stored at the end. Those are found afresh on each of the last nights.
    pub found: f64,
    /// The number of stored groups, and the mean distance to their centroids, as multiples of the last fresh result's.
    pub groups: f64,
    pub distance: f64,
}

/// The groups of `these` that share half of their joint deliveries with one of `those`.
fn matched(these: &Ids, those: &Ids, days: impl Fn(usize) -> bool) -> HashSet<String> {
    let rows = || (0..these.len()).filter(|&row| days(row));
    let sizes = |ids: &Ids| rows().filter_map(|row| ids[row].clone()).counts();
    let (own, other) = (sizes(these), sizes(those));
    let shared = rows().filter_map(|row| these[row].clone().zip(those[row].clone())).counts();
    shared.into_iter().filter(|((a, b), both)| 3 * both >= own[a] + other[b]).map(|((a, _), _)| a).collect()
}

impl Window<'_> {
    /// The ids that a run of `job` gives on a night.
    fn ids(&self, job: &str, night: usize, flags: &str) -> Ids {
        let line =
            format!("run {job} --tenant {} --set params.night={night} -o ids.jsonl {flags}", self.tenant);
        self.project.line(line.trim_end()).exits(0);
        let mut ids = vec![None; self.days.len()];
        for line in self.project.read("ids.jsonl").lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            ids[row["key"].as_u64().unwrap() as usize] =
                row["cluster_id"].as_str().or(row["zone_id"].as_str()).map(String::from);
        }
        ids
    }

    fn distance(&self, ids: &Ids) -> f64 {
        let groups = ids
            .iter()
            .zip(&self.points)
            .filter_map(|(id, point)| Some((id.as_ref()?, *point)))
            .into_group_map();
        let ways = |points: &Vec<Metres>| {
            let [east, north] =
                [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
            points.iter().map(|point| (point[0] - east).hypot(point[1] - north)).sum::<f64>()
        };
        groups.values().map(ways).sum()
    }

    /// Runs `job` on every night that the days allow. A quarter of a window's fresh results say what is settled.
    pub fn season(&self, job: &str, flags: &str) -> Season {
        let last = self.days[self.days.len() - 1] + 1;
        let afresh =
            format!("--dry-run --set {} {flags}", if job == "zones" { "redraw=true" } else { "inertia=0" });
        let stored: Vec<_> = (self.length..=last).map(|night| self.ids(job, night, flags)).collect();
        let first = last + 1 - self.length.div_ceil(4);
        let fresh: Vec<_> = (first..=last).map(|night| self.ids(job, night, &afresh)).collect();
        let (now, anew) = (&stored[stored.len() - 1], &fresh[fresh.len() - 1]);
        let in_all = |row: usize| (last - self.length..first).contains(&self.days[row]);
        let settled = fresh.iter().map(|night| matched(anew, night, in_all)).reduce(|a, b| &a & &b).unwrap();
        let count = |ids: &Ids| ids.iter().flatten().unique().count() as f64;
        Season {
            overnight: (1..stored.len()).map(|to| self.kept(&stored, to - 1, to)).sum::<f64>()
                / (stored.len() - 1) as f64,
            found: (&settled & &matched(anew, now, |_| true)).len() as f64 / settled.len() as f64,
            groups: count(now) / count(anew),
            distance: self.distance(now) / self.distance(anew),
        }
    }
}
