//! Times `run cluster` with both neighbour engines, on a night with 3% new rows, and on a night without change.
//! The baseline reads the points and writes an id to each, with no work between.

use serde_json::{Value, json};

use crate::harness::*;
use crate::{in_batches, print, timed};

const TOWN: usize = 100_000;
const WARM_UP: usize = 100_000;

pub fn measure(server: &Server, sizes: &[usize]) {
    server.query("CREATE INDEX FOR (d:Delivery) ON (d.tenant_id)");
    for (round, &size) in [WARM_UP].iter().chain(sizes).enumerate() {
        let places = towns(size);
        let tenant = create(server, "Delivery", &places);
        let (bare, ()) = timed(|| read_and_write(server, &tenant));
        let show = |way: &str, seconds: f64, report: &Value| {
            if round > 0 {
                print(way, size, seconds, bare, report);
            }
        };
        show("bare", bare, &Value::Null);
        let project = Project::new(server);
        let run = |way: &str| {
            let (seconds, report) = timed(|| project.cluster(&tenant, &[]));
            show(way, seconds, &report);
        };
        for way in ["exact", "gds"] {
            // Each engine writes under names of its own, so that both runs are first runs.
            let names = format!("cluster_id = '{way}'\nclustered_at = '{way}_at'\ncluster_label = '{way}'");
            project.write("gdsrun.toml", format!("jobs.cluster.neighbours = '{way}'\n[schema]\n{names}"));
            server.query("MATCH (r:GdsrunRegion|GdsrunTenant|GdsrunEntry|GdsrunPage) DELETE r");
            run(way);
        }
        let new_rows: Vec<_> =
            places[..size * 3 / 100].iter().map(|&place| offset(place, 5.0, 5.0)).collect();
        server.add_from("Delivery", &tenant, size as u64, &new_rows);
        run("3% new");
        run("no change");
    }
}

/// Towns 40 km apart, with three deliveries to an address, in no order.
pub fn towns(size: usize) -> Vec<Place> {
    let centre = |at: usize| offset(BERLIN, (at % 10) as f64 * 40_000.0, (at / 10) as f64 * 40_000.0);
    let mut places: Vec<_> = (0..size.div_ceil(TOWN))
        .flat_map(|at| town(centre(at), TOWN.div_ceil(3)).repeat(3))
        .take(size)
        .collect();
    fastrand::Rng::with_seed(1).shuffle(&mut places);
    places
}

pub fn create(server: &Server, label: &str, places: &[Place]) -> String {
    let tenant = unique("tenant");
    in_batches(places, |first, batch| server.add_from(label, &tenant, first as u64, batch));
    tenant
}

pub fn read_and_write(server: &Server, tenant: &str) {
    let read = "MATCH (d:Delivery {tenant_id: $tenant}) WITH d, d.location AS at
                RETURN collect(id(d)) AS nodes, collect(at.latitude) AS latitudes, collect(at.longitude) AS longitudes";
    let write =
        "WITH datetime() AS now UNWIND range(0, size($nodes) - 1) AS i MATCH (d) WHERE id(d) = $nodes[i]
                 SET d.bare = $ids[i], d.bare_at = now";
    let rows = server.query_with(read, json!({ "tenant": tenant }));
    in_batches(rows[0]["nodes"].as_array().unwrap(), |_, nodes| {
        server.query_with(write, json!({ "nodes": nodes, "ids": vec!["all-1000"; nodes.len()] }));
    });
}
