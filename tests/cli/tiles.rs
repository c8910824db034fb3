//! A region that is cut into tiles, which GDS works on side by side.

use crate::harness::*;

/// The report and the rows of a dry run in tiles of 300 sites.
fn in_tiles(project: &Project, tenant: &str, more: &[&str]) -> (serde_json::Value, String) {
    let flags = [&["--dry-run", "--set", "tile_sites=300", "-o", "rows.csv"], more].concat();
    (project.cluster(tenant, &flags)["regions"][0].take(), project.read("rows.csv"))
}

#[test]
fn a_blob_that_spans_several_tiles_is_one_cluster() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 200.0, 1_000)));
    for (neighbours, projecting) in [("neighbours=gds", "project"), ("neighbours=exact", "pairs")] {
        let (region, _) = in_tiles(&project, &tenant, &["--set", neighbours]);
        assert_eq!(region["step_rows"][projecting], 4, "{region}");
        assert_eq!([&region["clusters"], &region["largest"]], [1, 1_000], "{region}");
    }
}

#[test]
fn room_for_only_one_tile_at_a_time_gives_the_same_result() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&town(BERLIN, 1_000)));
    let (roomy, rows) = in_tiles(&project, &tenant, &[]);
    project.write("gdsrun.toml", "memory_budget = '30MiB'");
    let (tight, same_rows) = in_tiles(&project, &tenant, &[]);
    let [tight_bytes, roomy_bytes] = [&tight, &roomy].map(|region| region["memory_needed"].as_u64().unwrap());
    // Without a budget there is room for a tile on each core.
    let lanes = std::thread::available_parallelism().unwrap().get().min(2) as u64;
    assert!(tight_bytes <= 30 << 20 && roomy_bytes >= lanes * tight_bytes, "{tight_bytes} and {roomy_bytes}");
    assert!(rows == same_rows && tight["edges"] == roomy["edges"]);
}

#[test]
fn without_merging_a_region_stays_one_graph() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 200.0, 700)));
    let (region, _) = in_tiles(&project, &tenant, &["--set", "merge=false", "--set", "neighbours=exact"]);
    assert_eq!(region["step_rows"]["pairs"], 1);
}

#[test]
fn a_selection_that_is_read_in_shares_is_whole_and_survives_what_is_no_position() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 500.0, 100).repeat(501)));
    let found = || {
        let report = project.cluster(&tenant, &["--dry-run", "--set=neighbours=exact"]);
        [&report["regions"][0]["points"], &report["invalid"]].map(|figure| figure.as_u64().unwrap_or(0))
    };
    assert_eq!(found(), [50_100, 0]);
    project.write("gdsrun.toml", "memory_budget = '40MB'");
    let in_rounds =
        project.line(&format!("run cluster --tenant {tenant} --dry-run --verbose --json")).exits(0);
    assert!(in_rounds.stderr.contains("select.cypher (packed) took"));
    assert_eq!(in_rounds.json()["regions"][0]["points"], 50_100);
    project.write("gdsrun.toml", "");
    for value in ["null", "'Berlin'", "point({x: 13.4, y: 52.5})", "date()", "[52.5, 13.4]"] {
        server.set(&tenant, 0..1, "location", value);
        assert_eq!(found(), [50_099, 1], "{value}");
    }
}
