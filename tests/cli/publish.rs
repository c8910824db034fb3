//! What readers see of a write that is held up or killed, and how the next run finishes one.

use serde_json::{Value, json};

use crate::harness::*;

/// Two clusters that a run has stored, and a third whose deliveries have arrived since.
fn with_a_new_pocket(server: &Server, settings: &str) -> (Project, String) {
    let blob = |east: f64| disc(offset(BERLIN, east, 0.0), 40.0, 60);
    let (project, tenant) = (Project::new(server), server.tenant(&[blob(0.0), blob(2_000.0)].concat()));
    project.write("gdsrun.toml", format!("{settings}\njobs.cluster.batch_size = 10"));
    project.cluster(&tenant, &[]);
    server.add("Delivery", &tenant, &blob(4_000.0));
    (project, tenant)
}

/// The region's state, the sum of the clusters' sizes, how many deliveries have an id, and how many entries there are.
fn seen(server: &Server, tenant: &str) -> Value {
    server.value(&format!(
        "MATCH (r:GdsrunRegion {{tenant: '{tenant}'}})
         CALL () {{ MATCH (c:Cluster {{tenant_id: '{tenant}'}}) RETURN sum(c.size) AS sizes }}
         RETURN [r.state, sizes,
                 COUNT {{ (d:Delivery {{tenant_id: '{tenant}'}}) WHERE d.cluster_id IS NOT NULL }},
                 COUNT {{ (e:GdsrunEntry) WHERE e.key STARTS WITH r.key }}]"
    ))
}

/// Starts a command, and kills it once it waits for the last delivery and `is_far_enough`.
fn kill_at_the_last_delivery(
    server: &Server,
    project: &Project,
    tenant: &str,
    line: &str,
    is_far_enough: impl Fn(&Value) -> bool,
) {
    let locks = server.lock(&format!("(n:Delivery {{tenant_id: '{tenant}', id: 179}})"));
    let mut run = project.start(&format!("{line} --tenant {tenant}"));
    server.await_blocked(1);
    until(60, || is_far_enough(&seen(server, tenant)));
    run.kill().unwrap();
    run.wait().unwrap();
    locks.release();
}

#[test]
fn an_ordinary_night_shows_readers_nothing_until_it_commits() {
    let server = Server::alone();
    let (project, tenant) = with_a_new_pocket(&server, "");
    let old = json!(["complete", 120, 120, 1]);
    kill_at_the_last_delivery(&server, &project, &tenant, "run cluster", |seen| *seen == old);
    assert_eq!(seen(&server, &tenant), old);
    let report = project.cluster(&tenant, &["--wait", "30s"]);
    assert_eq!(report["regions"][0]["changes"][0]["kind"], "pocket");
    assert_eq!(seen(&server, &tenant), json!(["complete", 180, 180, 2]));
}

#[test]
fn a_larger_write_is_recorded_first_and_the_next_holder_finishes_it_even_if_its_own_run_fails() {
    let server = Server::alone();
    let (project, tenant) = with_a_new_pocket(&server, "transaction_memory = '1kB'");
    kill_at_the_last_delivery(&server, &project, &tenant, "run cluster", |seen| {
        *seen == json!(["writing", 180, 170, 2])
    });
    project.write("queries/cluster/tests/never.cypher", "RETURN 1 AS wrong");
    project
        .line(&format!("run cluster --tenant {tenant} --wait 30s"))
        .exits(1)
        .says("finishing the write of run");
    assert_eq!(seen(&server, &tenant), json!(["complete", 180, 180, 2]));
    project
        .line(&format!("changes --tenant {tenant}"))
        .exits(0)
        .prints("all-3 is a new pocket of 60 deliveries");

    let runs =
        project.line(&format!("history cluster --tenant {tenant} --json")).exits(0).json()["runs"].take();
    let restoring = format!("restore cluster --to {}", runs[1]["run_id"].as_str().unwrap());
    kill_at_the_last_delivery(&server, &project, &tenant, &restoring, |seen| {
        *seen == json!(["writing", 180, 130, 3])
    });
    project
        .line(&format!("run cluster --tenant {tenant} --wait 30s"))
        .exits(1)
        .says("finishing the write of run");
    assert_eq!(seen(&server, &tenant), json!(["complete", 120, 120, 3]));
}

#[test]
fn a_write_that_fails_on_its_last_node_leaves_the_old_result() {
    let shop = Shop::new("properties = ['score']", "RETURN id(c) AS node, c.n AS score");
    shop.edit_manifest("partition = 'country'", "partition = false");
    shop.query("CREATE CONSTRAINT FOR (c:@) REQUIRE c.score IS UNIQUE");
    shop.run();
    shop.compute("RETURN id(c) AS node, 10 + c.n % 5 AS score");
    shop.line("run @").exits(1);
    assert_eq!(shop.stored("score"), json!([0, 1, 2, 3, 4, 5]));

    // In batches the same write is recorded, and can never be finished. That must not block the next one.
    shop.project.write("gdsrun.toml", "transaction_memory = '1B'");
    shop.line("run @").exits(1);
    shop.compute("RETURN id(c) AS node, 20 + c.n AS score");
    shop.line("run @").exits(0).says("the last write cannot be finished, so this run replaces it");
    assert_eq!(shop.stored("score"), json!([20, 21, 22, 23, 24, 25]));
}
