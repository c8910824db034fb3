//! However a run ends, none of its graphs and transactions stays.

use crate::harness::*;

#[track_caller]
fn assert_nothing_left(server: &Server) {
    assert_eq!(server.graphs(), [""; 0]);
    let tagged = "SHOW TRANSACTIONS YIELD metaData WHERE metaData.gdsrun IS NOT NULL RETURN count(*)";
    until(5, || server.value(tagged) == 0);
    assert_eq!(server.graphs(), [""; 0]);
}

fn small_run(server: &Server) -> (Project, String) {
    (Project::new(server), server.tenant(&disc(BERLIN, 50.0, 30)))
}

#[test]
fn after_success() {
    let server = Server::alone();
    let (project, tenant) = small_run(&server);
    project.cluster(&tenant, &[]);
    assert_nothing_left(&server);
}

#[test]
fn after_a_failing_step() {
    let server = Server::alone();
    let (project, tenant) = small_run(&server);
    project.write(
        "queries/cluster/louvain.cypher",
        "CALL gds.louvain.stream($graph, {maxLevels: -1}) YIELD nodeId RETURN nodeId AS site, 1 AS community",
    );
    let report = project
        .run(&["run", "cluster", "--tenant", &tenant, "--json"])
        .exits(1)
        .says("louvain.cypher")
        .json();
    assert_eq!(report["regions"][0]["status"], "failed");
    assert_nothing_left(&server);
}

#[test]
#[cfg(debug_assertions)]
fn after_a_panic() {
    let server = Server::alone();
    let (project, tenant) = small_run(&server);
    Output::of(project.command(&["run", "cluster", "--tenant", &tenant]).env("GDSRUN_PANIC_AT", "mutual"))
        .exits(1)
        .says("internal error");
    assert_nothing_left(&server);
}

#[test]
fn after_a_time_out() {
    let server = Server::alone();
    let (project, tenant) = small_run(&server);
    project.cluster(&tenant, &["--dry-run"]);
    project.stall_in_louvain();
    let report = project
        .run(&["run", "cluster", "--tenant", &tenant, "--timeout", "6s", "--json"])
        .exits(1)
        .says("timed out")
        .json();
    assert_eq!(report["regions"][0]["status"], "stopped");
    assert!(report["regions"][0]["steps"]["louvain"].is_f64(), "{report}");
    assert_nothing_left(&server);
}

#[test]
fn after_sigint_and_sigterm() {
    let server = Server::alone();
    let (project, tenant) = small_run(&server);
    for (sent, status) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let child = project.stalled(&server, &["run", "cluster", "--tenant", &tenant, "--json"]);
        assert_eq!(server.graphs().len(), 1);
        signal(&child, sent);
        assert_eq!(Output::after(child).exits(status).json()["regions"][0]["status"], "stopped");
        assert_nothing_left(&server);
    }
    assert!(server.clusters(&tenant).iter().all(Option::is_none));
}

#[test]
fn after_a_signal_at_each_step_in_gds() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&town(BERLIN, 20_000)));
    for statement in ["gds.graph.project(", "gds.knn.mutate(", "gds.graph.filter("] {
        // The run stalls in a later step, so the signal arrives during this step or, at worst, just after it.
        project.stall_in_louvain();
        let child =
            start(&mut project.command(&["run", "cluster", "--tenant", &tenant, "--dry-run", "--json"]));
        until(120, || server.is_running(statement) || server.is_running("rand() > 2"));
        signal(&child, Signal::TERM);
        assert_eq!(Output::after(child).exits(143).json()["regions"][0]["status"], "stopped");
        assert_nothing_left(&server);
    }
}
