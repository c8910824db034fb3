//! A tenant of many regions, which share what one run reads.

use serde_json::json;

use crate::harness::*;

/// A tenant with six deliveries in each of so many cells, which are its regions.
fn in_cells(server: &Server, cells: u32) -> (Project, String) {
    let discs = (0..cells).flat_map(|cell| disc(offset(BERLIN, f64::from(cell) * 2_000.0, 0.0), 20.0, 6));
    let (project, tenant) = (Project::new(server), server.tenant(&Vec::from_iter(discs)));
    server.set(&tenant, 0..1_000, "cell", "'c' + d.id / 6");
    let settings = format!("jobs.cluster.neighbours = 'exact'\ntenants.{tenant}.regions.property = 'cell'");
    project.write("gdsrun.toml", settings);
    (project, tenant)
}

#[test]
fn a_run_of_many_regions_clears_the_deliveries_that_have_left_any_of_them() {
    let server = Server::shared();
    let (project, tenant) = in_cells(server, 4);
    project.cluster(&tenant, &[]);
    server.set(&tenant, 0..1, "location", "null");
    server.set(&tenant, 23..24, "cell", "null");
    project.cluster(&tenant, &[]);
    let expected = (0..24).map(|id| (id % 23 != 0).then(|| format!("c{}-1", id / 6)));
    assert_eq!(server.clusters(&tenant), Vec::from_iter(expected));
}

#[test]
fn a_run_of_one_of_many_regions_creates_their_index() {
    let server = Server::shared();
    let ((project, tenant), property) = (in_cells(server, 4), unique("cell"));
    server.set(&tenant, 0..24, &property, "d.cell");
    project.edit("gdsrun.toml", "'cell'", &format!("'{property}'"));
    project.cluster(&tenant, &["--region", "c0"]);
    let indexes = format!("SHOW INDEXES YIELD properties WHERE '{property}' IN properties RETURN properties");
    assert_eq!(server.value(&indexes), json!(["tenant_id", property]));
}

#[test]
fn one_pass_lists_the_regions_as_a_pass_for_each_does() {
    let server = Server::shared();
    let (project, tenant) = in_cells(server, 3);
    server.set(&tenant, 0..1, "location", "point({latitude: 0, longitude: 0})");
    server.set(&tenant, 6..8, "cell", "null");
    let list = || project.line(&format!("regions --tenant {tenant} --json")).exits(0);
    let in_one_pass = list().says("2 points in no region").says("1 node without a usable position").json();
    project.select_only("d.id >= 0");
    assert_eq!(in_one_pass, list().json());
    assert_eq!([0, 1, 2].map(|region| &in_one_pass[region]["points"]), [5, 4, 6]);
}

#[test]
fn the_record_of_many_regions_is_small_and_whole() {
    let server = Server::shared();
    let (project, tenant) = in_cells(server, 12);
    let report = project.cluster(&tenant, &[]);
    let runs = project.line(&format!("runs --tenant {tenant} --json")).exits(0).json();
    assert_eq!(runs["runs"][0]["regions"], report["regions"]);
    let size =
        format!("MATCH (r:GdsrunRun {{tenant: '{tenant}'}}) RETURN size(r.regions) + size(r.packed_regions)");
    assert!(server.value(&size).as_u64().unwrap() < report["regions"].to_string().len() as u64 / 3);
}
