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
