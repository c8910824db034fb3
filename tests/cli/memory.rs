//! The memory gate, on a small heap.

use std::collections::HashMap;

use crate::harness::*;

fn plan(project: &Project, tenant: &str, top_k: u64) -> [u64; 2] {
    let report = project
        .run(&["plan", "cluster", "--json", "--tenant", tenant, "--set", &format!("top_k={top_k}")])
        .exits(0)
        .json();
    ["memory_needed", "memory_capacity"].map(|figure| report["regions"][0][figure].as_u64().unwrap())
}

#[test]
fn the_most_that_is_admitted_completes_and_more_is_refused_with_both_figures() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 3_000.0, 60_000)));
    project.write("gdsrun.toml", "jobs.cluster.tile_sites = 60_000");
    // A binary search finds the largest `top_k` that fits. It also plans the next one, which is needed below.
    let mut plans = HashMap::new();
    let fits = |&top_k: &u64| {
        let [needed, capacity] = plan(&project, &tenant, top_k);
        plans.insert(top_k, [needed, capacity]);
        needed <= capacity
    };
    let most = (1..=32).collect::<Vec<_>>().partition_point(fits) as u64;
    assert!((8..32).contains(&most), "{most}");

    // A loose `delta_threshold` makes kNN end sooner, and does not change the memory that it needs.
    let report =
        project.cluster(&tenant, &["--set", &format!("top_k={most}"), "--set", "delta_threshold=0.1"]);
    assert!(report["regions"][0]["edges"].as_u64().unwrap() > 60_000 * most / 4, "{report}");

    let [needed, capacity] = plans[&(most + 1)].map(|bytes| format!("{} MB", bytes.div_ceil(1 << 20)));
    let refused = project.run(&[
        "run",
        "cluster",
        "--tenant",
        &tenant,
        "--json",
        "--set",
        &format!("top_k={}", most + 1),
    ]);
    let report = refused.exits(2).says(&needed).says(&capacity).says("raise the heap").json();
    let steps = report["regions"][0]["steps"].as_object().unwrap();
    assert!(steps.contains_key("estimate") && !steps.contains_key("project"), "{report}");
}

#[test]
fn a_budget_caps_the_heap() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 20.0, 6)));
    project.write("gdsrun.toml", "memory_budget = '1MiB'");
    project.run(&["run", "cluster", "--tenant", &tenant]).exits(2).says("`memory_budget` allows 1 MB");
}

#[test]
fn tiles_bound_the_heap_of_a_dense_city() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 500.0, 4_000)));
    project.write("gdsrun.toml", "memory_budget = '40MiB'");
    let [whole, capacity] = plan(&project, &tenant, 40);
    project.write("gdsrun.toml", "memory_budget = '40MiB'\njobs.cluster.tile_sites = 1_000");
    let [in_tiles, _] = plan(&project, &tenant, 40);
    assert!(in_tiles <= capacity && capacity < whole, "{in_tiles}, {capacity}, {whole}");
}
