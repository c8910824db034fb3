//! What a run says has changed: in its report, as a command, on the nodes, and in its rows.

use serde_json::{Value, json};

use crate::harness::*;

/// Stores clusters of 60, 40 and 20 deliveries and returns their tenant. The data then changes: the second
/// cluster grows, the third is deleted, and a pocket of 30 appears.
fn after_a_busy_day(project: &Project) -> String {
    let (server, at) = (Server::shared(), |number: f64| offset(BERLIN, number * 2000.0, 0.0));
    let tenant =
        server.tenant(&[disc(at(0.0), 60.0, 60), disc(at(1.0), 60.0, 40), disc(at(2.0), 40.0, 20)].concat());
    assert_eq!(project.cluster(&tenant, &["--as-of", "2026-03-01"])["regions"][0]["changes"], json!([]));
    server.add("Delivery", &tenant, &[disc(at(1.0), 59.0, 50), disc(at(3.0), 40.0, 30)].concat());
    server.query(&format!("MATCH (d:Delivery {{tenant_id: '{tenant}', cluster_id: 'all-3'}}) DELETE d"));
    tenant
}

fn told(region: &Value) -> Value {
    let of_change =
        |change: &Value| json!([change["id"], change["kind"], change["size"], change["previous_size"]]);
    region["changes"].as_array().unwrap().iter().map(of_change).collect()
}

fn news() -> Value {
    json!([["all-2", "grew", 90, 40], ["all-4", "pocket", 30, null], ["all-3", "gone", 0, 20]])
}

#[test]
fn the_report_the_command_and_the_map_tell_the_same_news() {
    let project = Project::new(Server::shared());
    let tenant = after_a_busy_day(&project);
    assert_eq!(told(&project.cluster(&tenant, &["--map", "run.html"])["regions"][0]), news());
    assert_eq!(
        told(&project.line(&format!("changes --tenant {tenant} --json")).json()["regions"][0]),
        news()
    );
    project
        .line(&format!("changes --tenant {tenant}"))
        .prints("all-4 is a new pocket of 30 deliveries, at 52.5000");
    project.line(&format!("export --tenant {tenant} -o stored.html")).exits(0);
    assert!(["run.html", "stored.html"].iter().all(|map| project.read(map).contains("is gone; it had 20")));
}

#[test]
fn a_second_try_does_not_hide_the_news() {
    let project = Project::new(Server::shared());
    let tenant = after_a_busy_day(&project);
    project.line(&format!("run cluster --tenant {tenant}")).prints("all-2 grew from 40 to 90");
    project.line(&format!("run cluster --tenant {tenant}")).prints("Nothing has changed");
    project.line(&format!("changes --tenant {tenant}")).prints("everything as it was").prints("all-2 grew");
}

#[test]
fn the_news_and_the_history_outlast_a_broken_write() {
    let (server, project) = (Server::shared(), Project::new(Server::shared()).initialised());
    let tenant = after_a_busy_day(&project);
    project.edit("queries/cluster/write.cypher", "RETURN count(*)", "RETURN count(*) / 0");
    project.line(&format!("run cluster --tenant {tenant} --as-of 2026-03-02")).exits(1);
    project.edit("queries/cluster/write.cypher", " / 0", "");
    assert_eq!(told(&project.cluster(&tenant, &["--as-of", "2026-03-02"])["regions"][0]), news());
    let history = format!(
        "MATCH (c:Cluster {{tenant_id: '{tenant}'}}) WITH c ORDER BY c.id
         RETURN collect([c.id, c.first_seen.day, coalesce(c.previous_size, 'none'), c.parents])"
    );
    assert_eq!(
        server.value(&history),
        json!([["all-1", 1, 60, []], ["all-2", 1, 40, []], ["all-4", 2, "none", []]])
    );
}

#[test]
fn a_deleted_cluster_that_takes_relationships_with_it_is_named_even_in_a_dry_run() {
    let project = Project::new(Server::shared());
    let tenant = after_a_busy_day(&project);
    Server::shared()
        .query(&format!("MATCH (c:Cluster {{tenant_id: '{tenant}'}}) CREATE (:Van)-[:SERVES]->(c)"));
    let warning = "deleting the `Cluster` of all-3 also deletes 1 `SERVES` relationship";
    project.line(&format!("run cluster --tenant {tenant} --dry-run")).exits(0).says(warning);
}

#[test]
fn explained_rows_give_the_previous_id_and_why_a_delivery_has_none() {
    let (server, project) = (Server::shared(), Project::new(Server::shared()));
    let apart = [offset(BERLIN, 220.0, 0.0), offset(BERLIN, 0.0, 3000.0)];
    let tenant = server.tenant(
        &[&apart[..], &disc(offset(BERLIN, 3000.0, 0.0), 20.0, 3), &disc(BERLIN, 30.0, 200)].concat(),
    );
    for previous in [Value::Null, json!("all-1")] {
        project.cluster(&tenant, &["-o", "rows.jsonl", "--explain"]);
        let mut rows: Vec<_> =
            project.read("rows.jsonl").lines().map(|line| line.parse::<Value>().unwrap()).collect();
        rows.sort_by_key(|row| row["key"].as_u64());
        assert_eq!(
            [0, 1, 2, 5].map(|at| rows[at]["reason"].as_str()),
            [Some("sparse"), Some("isolated"), Some("too_few"), None]
        );
        assert_eq!(rows[5]["previous_id"], previous);
    }
}

#[test]
fn explaining_without_a_file_of_rows_is_refused() {
    Project::offline().line("run cluster --tenant a --explain -o map.html").exits(2).says("add -o FILE.csv");
}
