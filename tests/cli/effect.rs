//! `diff --results`

use std::process::Command;

use serde_json::json;

use crate::harness::*;

/// A committed project with a job of its own, and a tenant with two groups of 20 that lie 150 m apart.
fn committed() -> (Project, String) {
    let project = Project::new(Server::shared());
    let tenant = Server::shared()
        .tenant(&[disc(BERLIN, 10.0, 20), disc(offset(BERLIN, 150.0, 0.0), 10.0, 20)].concat());
    let step =
        "MATCH (d:Delivery {tenant_id: $tenant}) WHERE d.id < 30 RETURN id(d) AS node, d.id / 10 AS ten";
    project.job("tens", "steps = [{ file = 'a.cypher' }]\nresult.properties = ['ten']", &[("a", step)]);
    project.write("gdsrun.toml", "jobs.cluster = { neighbours = 'exact', min_cluster_size = 5 }\n");
    for arguments in
        ["init --quiet", "add .", "-c user.name=t -c user.email=t@example.com commit --quiet --message t"]
    {
        Output::of(Command::new("git").args(arguments.split(' ')).current_dir(project.path(""))).exits(0);
    }
    (project, tenant)
}

#[test]
fn only_the_jobs_that_differ_are_tried_and_nothing_is_written() {
    let (project, tenant) = committed();
    project.edit(
        "queries/tens/a.cypher",
        "d.id < 30 RETURN id(d) AS node, d.id / 10",
        "5 <= d.id RETURN id(d) AS node, d.id / 20",
    );
    let results =
        project.line(&format!("diff --results --tenant {tenant} --json")).exits(0).json()["results"].take();
    let figures =
        ["job", "rows", "added", "removed", "altered", "changed"].map(|field| results[0][field].clone());
    assert_eq!(json!([results.as_array().unwrap().len(), figures]), json!([1, ["tens", 35, 10, 5, 20, 35]]));
    assert_eq!(
        Server::shared().value(&format!("MATCH (d:Delivery {{tenant_id: '{tenant}'}}) RETURN count(d.ten)")),
        0
    );
}

#[test]
fn a_comment_and_a_map_show_what_a_setting_does_to_the_clusters() {
    let (project, tenant) = committed();
    project.write("gdsrun.toml", "jobs.cluster = { neighbours = 'exact', min_cluster_size = 21, top_k = 30, merge = false }\nbuild.cluster = []");
    let output =
        project.line(&format!("diff --results --tenant {tenant} --markdown --map effect.html")).exits(0);
    output.prints("| <code>cluster</code> |").prints("| 2 to ").prints("+ $top_k = 30").prints("```mermaid");
    assert!(project.read("effect.html").contains(" (before)"));
}

#[test]
fn an_edit_that_fails_is_an_error_and_no_result() {
    let (project, tenant) = committed();
    project.edit("queries/tens/a.cypher", "/ 10", "/ 0");
    project.line(&format!("diff --results --tenant {tenant}")).exits(1).says("by zero");
}

#[test]
fn a_map_of_an_earlier_comparison_is_removed_when_nothing_differs() {
    let (project, tenant) = committed();
    project.write("effect-cluster-other.html", "another tenant's");
    let of_tenant = format!("effect-cluster-{tenant}.html");
    for (name, file) in [("effect.html", "effect.html"), ("effect-{job}-{tenant}.html", &of_tenant)] {
        project.write(file, "stale");
        project.line(&format!("diff --results --tenant {tenant} --map {name}")).exits(0).says("out of date");
        assert!(!project.path(file).exists());
    }
    assert!(project.path("effect-cluster-other.html").exists());
}

#[test]
fn an_edit_is_compared_on_the_stored_result_unless_fresh_ones_are_asked_for() {
    let (project, tenant) = committed();
    // A street joins the two groups. Once it has gone, only a run without inertia splits the stored cluster at once.
    let server = Server::shared();
    let bridge: Vec<_> =
        (1..15).flat_map(|step| disc(offset(BERLIN, f64::from(step) * 10.0, 0.0), 10.0, 12)).collect();
    server.add("Delivery", &tenant, &bridge);
    assert_eq!(project.cluster(&tenant, &[])["regions"][0]["clusters"], 1);
    server.query(&format!("MATCH (d:Delivery {{tenant_id: '{tenant}'}}) WHERE d.id >= 40 DELETE d"));
    project.edit("gdsrun.toml", "min_cluster_size = 5", "min_cluster_size = 5, inertia = 0");
    let changed = |flag: &str| {
        let line = format!("diff --results --tenant {tenant} --json {flag}");
        project.line(line.trim_end()).exits(0).json()["results"][0]["changed"].take()
    };
    assert_eq!(changed("--fresh"), 0);
    assert_eq!(changed(""), 20);
}
