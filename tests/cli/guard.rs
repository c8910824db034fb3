//! `max_removed`, small results, and what a run says when it selects little.

use serde_json::json;

use crate::harness::*;

/// A tenant whose `count` deliveries are stored as one cluster.
fn clustered(server: &Server, count: usize) -> (Project, String) {
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 40.0, count)));
    project.cluster(&tenant, &[]);
    (project, tenant)
}

fn assigned(server: &Server, tenant: &str) -> usize {
    server.clusters(tenant).iter().flatten().count()
}

#[test]
fn a_misspelt_property_erases_nothing_and_is_named() {
    let server = Server::shared();
    let (project, tenant) = clustered(server, 100);
    server.set(&tenant, 0..100, "kilos", "2");
    project.select_only("d.kiloz > 0");
    project.line(&format!("run cluster --tenant {tenant}")).exits(1).says("did you mean `kilos`?");
    // Once the database has seen the name, only the result shows the slip.
    project.edit("queries/cluster/select.cypher", "MATCH", "// gdsrun: allow(unknown-name)\nMATCH");
    project
        .line(&format!("run cluster --tenant {tenant}"))
        .exits(1)
        .says("would shrink `Delivery.cluster_id` from 100 results to 0")
        .says("none of them has `kiloz` (did you mean `kilos`?)")
        .says("--force");
    assert_eq!(assigned(server, &tenant), 100);
    server.assert_sizes_are_right(&tenant);
    assert_eq!(project.line(&format!("runs --json --tenant {tenant}")).json()["unfinished"], json!([]));
}

#[test]
fn a_setting_that_dissolves_every_cluster_is_refused_but_a_dry_run_only_warns() {
    let server = Server::shared();
    let (project, tenant) = clustered(server, 100);
    let run = format!("run cluster --tenant {tenant} --set min_cluster_size=500");
    project.line(&format!("{run} --dry-run")).exits(0).says("a real run would refuse");
    project.line(&run).exits(1).says("from 100 results to 0");
    assert_eq!(assigned(server, &tenant), 100);
}

#[test]
fn more_than_max_removed_needs_force() {
    let server = Server::shared();
    let (project, tenant) = clustered(server, 100);
    project.write("gdsrun.toml", "max_removed = 0.5");
    project.select_only("d.id < 40");
    project.line(&format!("run cluster --tenant {tenant}")).exits(1).says("60 of").says("max_removed = 0.5");
    assert_eq!(assigned(server, &tenant), 100);
    let region = &project.cluster(&tenant, &["--force"])["regions"][0];
    assert_eq!([&region["stored"], &region["removed"]], [100, 60]);
    assert_eq!(assigned(server, &tenant), 40);
}

#[test]
fn max_removed_is_a_share() {
    let project = Project::offline();
    project.write("gdsrun.toml", "\nmax_removed = 50");
    project.line("render").exits(2).says("gdsrun.toml:2").says("0.5 is half");
}

#[test]
fn all_of_a_small_result_goes_with_a_warning() {
    let server = Server::shared();
    let (project, tenant) = clustered(server, 99);
    project.select_only("false");
    project
        .line(&format!("run cluster --tenant {tenant}"))
        .exits(0)
        .says("removes 99 of")
        .says("the last run had 99");
    assert_eq!(assigned(server, &tenant), 0);
}

#[test]
fn deliveries_that_have_moved_to_another_region_do_not_count() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 40.0, 100)));
    let boxes = "north = [13, 52, 14, 53]\nsouth = [13, 42, 14, 43]";
    project.write("gdsrun.toml", format!("max_removed = 0\n[tenants.{tenant}.regions.boxes]\n{boxes}"));
    project.cluster(&tenant, &[]);
    server.set(&tenant, 0..100, "location", "point({latitude: d.location.y - 10, longitude: d.location.x})");
    project.cluster(&tenant, &["--region", "north"]);
    assert_eq!(assigned(server, &tenant), 0);
}

#[test]
fn deliveries_that_have_lost_their_position_do_count() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 40.0, 100)));
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.boxes.north = [13, 52, 14, 53]"));
    project.cluster(&tenant, &[]);
    server.set(&tenant, 0..100, "location", "'52.5,13.4'");
    project.line(&format!("run cluster --tenant {tenant}")).exits(1).says("from 100 results to 0");
}

#[test]
fn an_empty_selection_names_a_stale_feed_or_times_of_two_types() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 20.0, 6)));
    project.select_only("d.at > $now - duration('P30D')");
    for (stored, cause) in [
        ("datetime('2020-01-02T03:04:05Z')", "their latest `at` is datetime('2020-01-02T03:04:05+00:00')"),
        ("localdatetime()", "`at` is a LOCAL DATETIME and `$now` is a ZONED DATETIME"),
        ("'2099-01-01'", "`at` is a STRING and `$now` is a ZONED DATETIME"),
    ] {
        server.set(&tenant, 0..6, "at", stored);
        project
            .line(&format!("run cluster --tenant {tenant} --dry-run"))
            .exits(0)
            .says("6 `Delivery` nodes")
            .says(cause);
    }
}
