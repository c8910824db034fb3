//! A first run of `zones`, and a night with 3% more deliveries, beside the cluster job's first run on the same data.

use crate::cluster::{create, towns};
use crate::harness::*;
use crate::{print, timed};

const WARM_UP: usize = 50_000;

pub fn measure(server: &Server, sizes: &[usize]) {
    server.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        let (project, places) = (Project::new(server), towns(size));
        let tenant = create(server, "Delivery", &places);
        let (baseline, report) = timed(|| project.cluster(&tenant, &[]));
        if round == 0 {
            continue;
        }
        print("cluster", size, baseline, baseline, &report);
        let run = |way: &str, zones: usize| {
            let line = format!(
                "run zones --tenant {tenant} --json --set capacity={}",
                (size * 10).div_ceil(zones * 9)
            );
            let (seconds, output) = timed(|| project.line(&line).exits(0));
            print(way, size, seconds, baseline, &output.json());
        };
        run("100 zones", 100);
        run("1,000 zones", 1000);
        let moved = places[..size * 3 / 100].iter().map(|&place| offset(place, 5.0, 5.0));
        server.add("Delivery", &tenant, &Vec::from_iter(moved));
        run("their night", 1000);
    }
}

/// Zones by road beside zones as the crow flies. A size is the number of deliveries, in one city whose grid of streets has
/// as many junctions and lacks a fifth of its north-south segments. Then the same deliveries get a tenth of the roads.
pub fn by_road(server: &Server, sizes: &[usize]) {
    server.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        let project = Project::new(server);
        let tenant = create(server, "Delivery", &town(BERLIN, size));
        let run = |more: &str| {
            let line = format!(
                "run zones --tenant {tenant} --json --force --set redraw=true --set capacity=1000 {more}"
            );
            timed(|| project.line(&line).exits(0).json())
        };
        let (baseline, report) = run("");
        let mut lines = vec![("straight", baseline, report)];
        for (way, junctions) in [("by road", size), ("fewer roads", size / 10)] {
            let (side, width, name) = (junctions.isqrt(), 120.0 * (size as f64).sqrt(), unique("Road"));
            let metres = |steps: usize| width * (steps as f64 / (side - 1) as f64 - 0.5);
            let nodes: Vec<_> = (0..side * side)
                .map(|node| offset(BERLIN, metres(node % side), metres(node / side)))
                .collect();
            let has = |column: usize, row: usize| {
                fastrand::Rng::with_seed((row * side + column) as u64).u8(..5) > 0
            };
            server.add_roads(&name, &name, &nodes, &grid_of_streets(side, has));
            project
                .write("gdsrun.toml", format!("schema = {{ road_label = '{name}', road_type = '{name}' }}"));
            let (seconds, report) = run("--set distance=road");
            lines.push((way, seconds, report));
        }
        for (way, seconds, report) in lines.iter().filter(|_| round > 0) {
            print(way, size, *seconds, baseline, report);
        }
    }
}
