//! The same number of points as 100 regions, and as 100 tenants under `build`, beside one region.

use serde_json::Value;

use crate::cluster::{create, towns};
use crate::harness::*;
use crate::{print, timed};

const PARTS: usize = 100;
const WARM_UP: usize = 20_000;

pub fn measure(server: &Server, sizes: &[usize]) {
    server.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        // From south to north, so that each part is a strip of its own.
        let mut places = towns(size);
        places.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (project, part_size) = (Project::new(server), size.div_ceil(PARTS));

        let whole = create(server, "Delivery", &places);
        let divided = create(server, "Delivery", &places);
        server.set(&divided, 0..size as u64, "strip", &format!("d.id / {part_size}"));
        let small =
            places.chunks(part_size).map(|part| format!("--tenant={}", create(server, "Delivery", part)));
        let build = format!("build {}", Vec::from_iter(small).join(" "));
        project.write(
            "gdsrun.toml",
            format!("build.cluster = []\ntenants.{divided}.regions.property = 'strip'"),
        );

        let (baseline, _) = timed(|| project.cluster(&whole, &[]));
        let regions = format!("run cluster --tenant {divided}");
        let listing = format!("regions --tenant {divided}");
        let ways = [
            ("100 regions", &regions),
            ("no change", &regions),
            ("listing", &listing),
            ("100 tenants", &build),
        ];
        let times = ways.map(|(way, line)| (way, timed(|| project.line(line).exits(0)).0));
        if round > 0 {
            for (way, seconds) in [("one region", baseline)].into_iter().chain(times) {
                print(way, size, seconds, baseline, &Value::Null);
            }
        }
    }
}
