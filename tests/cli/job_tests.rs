//! Tests in `queries/JOB/tests/`, which stop a write.

use serde_json::json;

use crate::harness::*;

const TEST: &str = "queries/cluster/tests/north.cypher";
const NORTH: &str =
    "UNWIND $rows AS row WITH row WHERE row.latitude > 52.6 RETURN row.key AS key, row.cluster_id AS id";

fn two_clusters(project: &Project) -> String {
    project.write("gdsrun.toml", "jobs.cluster.neighbours = 'exact'");
    Server::shared().tenant(&[disc(BERLIN, 50.0, 20), disc(offset(BERLIN, 0.0, 20_000.0), 50.0, 7)].concat())
}

#[test]
fn a_test_that_returns_rows_shows_them_and_nothing_is_written() {
    let project = Project::new(Server::shared());
    let tenant = two_clusters(&project);
    project.write(TEST, NORTH);
    for dry in ["--dry-run", ""] {
        let output = project.line(&format!("run cluster --tenant {tenant} {dry}")).exits(1);
        output.says("the test `north`").says("returns 7 rows").says("id: 'all-2'");
    }
    assert!(Server::shared().clusters(&tenant).iter().all(Option::is_none));
}

#[test]
fn a_warning_lets_the_write_happen_and_a_night_without_change_is_tested_too() {
    let project = Project::new(Server::shared());
    let tenant = two_clusters(&project);
    project.write(TEST, format!("// gdsrun: warn\n{NORTH}"));
    let test = &project.cluster(&tenant, &[])["regions"][0]["tests"][0];
    assert_eq!(json!([test["name"], test["status"], test["rows"]]), json!(["north", "warned", 7]));
    project.write(TEST, NORTH);
    let report = project.line(&format!("run cluster --tenant {tenant} --json")).exits(1).json();
    assert_eq!(report["regions"][0]["unchanged"], true);
}

#[test]
fn a_test_that_writes_or_cannot_fail_is_refused_before_anything_runs() {
    let project = Project::new(Server::shared());
    let tenant = two_clusters(&project);
    for (test, message) in [
        ("MATCH (d:Delivery)\nSET d.seen = 1 RETURN d", "north.cypher:2"),
        ("MATCH (d) FINISH", "could never fail"),
    ] {
        project.write(TEST, test);
        project.line(&format!("run cluster --tenant {tenant}")).exits(2).says(message);
        project.line("check").exits(1).says(message);
    }
}

#[test]
fn each_kind_of_result_gives_its_rows_whether_they_are_stored_or_not() {
    let project = Project::new(Server::shared());
    let tenant = two_clusters(&project);
    for (result, columns, condition) in [
        ("properties = ['half']", "d.id / 2 AS half", "row.half = row.key / 2"),
        ("community = 'side'", "d.id % 2 AS community", "row.community STARTS WITH 'all-'"),
        ("relationship = 'IS'", "id(d) AS other, 1 AS weight", "row.other = row.node AND row.weight = 1"),
    ] {
        let step = format!("MATCH (d:Delivery {{tenant_id: $tenant}}) RETURN id(d) AS node, {columns}");
        let test = format!("// gdsrun: warn\nUNWIND $rows AS row WITH row WHERE {condition} RETURN row.key");
        let name = unique("job");
        project.job(
            &name,
            &format!("steps = [{{ file = 'a.cypher' }}]\nresult.{result}"),
            &[("a", &step), ("tests/all", &test)],
        );
        for _ in 0..2 {
            project.line(&format!("run {name} --tenant {tenant}")).exits(0).says("returns 27 rows");
        }
    }
}

#[test]
fn snap_writes_nothing_before_its_tests_have_passed() {
    let (server, project, roads) = (Server::shared(), Project::new(Server::shared()), unique("Road"));
    let tenant = server.tenant(&disc(BERLIN, 100.0, 20));
    server.add(&roads, &tenant, &[BERLIN]);
    project.write("gdsrun.toml", format!("schema = {{ event_label = 'Delivery', road_label = '{roads}' }}"));
    project.write(
        "queries/snap/tests/near.cypher",
        "UNWIND $rows AS row WITH row WHERE row.metres > 50 RETURN row.key",
    );
    let snapped = || server.value(&format!("MATCH (:{roads})<-[:SNAPPED_TO]-() RETURN count(*)"));
    project.line(&format!("run snap --tenant {tenant}")).exits(1).says("the test `near`");
    assert_eq!(snapped(), 0);
    let report =
        project.line(&format!("run snap --tenant {tenant} --set radius_m=50 --json")).exits(0).json();
    assert_eq!(json!([snapped(), report["regions"][0]["points"]]), json!([5, 20]));
}

#[test]
fn a_total_over_the_rows_sees_all_of_them() {
    let shop = Shop::new("properties = ['rank']", "RETURN id(c) AS node, 1 AS rank");
    shop.query(
        "UNWIND range(6, 12005) AS n CREATE (:@ {tenant_id: '@', email: 'c' + toString(n), country: 'NL'})",
    );
    for total in ["UNWIND $rows AS row WITH sum(row.rank) AS total", "WITH size($rows) AS total"] {
        shop.project.write(
            shop.fill("queries/@/tests/few.cypher"),
            format!("{total} WHERE total > 11000 RETURN total"),
        );
        shop.line("run @ --region NL").exits(1).says("{total: 12003}");
    }
}

#[test]
fn a_dry_run_changes_no_model_pipeline_or_graph_of_anothers() {
    let shop = Shop::new("", "");
    shop.edit_manifest("[result]", "");
    for call in [
        "gds.model.drop('@', false) YIELD modelName AS done",
        "gds.pipeline.drop('@', false) YIELD pipelineName AS done",
        "gds.graph.drop('@', false) YIELD graphName AS done",
    ] {
        shop.compute(&format!("WITH count(c) AS nodes CALL {call} RETURN done"));
        for command in ["run @ --dry-run", "show @"] {
            shop.line(command).exits(2).says("changes what the server holds");
        }
    }
}
