//! A generated city with steady demand, and runs on a window that rolls over its days.

use fastrand::Rng;
use serde_json::Value;

use super::labelled::{Metres, blob, patch};
use super::{BERLIN, Project, Server, offset, unique};

pub struct Window<'a> {
    pub server: &'a Server,
    pub project: Project,
    pub tenant: String,
    /// The day of each delivery, in the order of their ids.
    pub days: Vec<usize>,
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
        project.write("gdsrun.toml", "jobs.cluster.params.night = 0");
        Self { server, project, tenant, days, length }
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
        let kept = |from: usize, to: usize| {
            let staying: Vec<_> =
                (0..self.days.len()).filter(|&at| ids[from][at].is_some() && self.days[at] >= to).collect();
            staying.iter().filter(|&&at| ids[from][at] == ids[to][at]).count() as f64 / staying.len() as f64
        };
        [(1..=nights).map(|night| kept(night - 1, night)).sum::<f64>() / nights as f64, kept(0, nights)]
    }
}
