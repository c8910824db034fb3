//! What dead runs leave on the server, and how the next run deals with it.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Child;

use serde_json::json;

use crate::harness::*;

const ENDLESS: &str = "UNWIND range(1, 10000000) AS i UNWIND range(1, 10000000) AS j RETURN sum(j % 2) AS n";
const COUNT_GRAPHS: &str = "CALL gds.graph.list() YIELD graphName RETURN count(*) AS graphs";

/// Writes a shared job that reserves `bytes`, if any, projects a chain of `nodes`, and then runs `then`.
fn job(project: &Project, name: &str, bytes: Option<u64>, nodes: u64, then: &str) {
    let estimate = if bytes.is_some() { "estimate = 'estimate.cypher'" } else { "" };
    let manifest = format!(
        "shared = true\n{estimate}\ngraphs = ['graph']\nsteps = [{{ file = 'project.cypher' }}, {{ file = 'then.cypher' }}]"
    );
    let projection =
        format!("UNWIND range(1, {nodes}) AS i RETURN gds.graph.project($graph, i, i + 1).nodeCount AS n");
    let estimate = format!("RETURN {} AS bytes", bytes.unwrap_or(0));
    project.job(name, &manifest, &[("estimate", &estimate), ("project", &projection), ("then", then)]);
}

#[test]
fn a_run_that_queues_behind_one_that_is_killed_drops_its_graph_before_it_projects() {
    let server = Server::alone();
    let project = Project::new(&server);
    project.write("gdsrun.toml", "memory_budget = '100MB'");
    job(&project, "first", Some(80_000_000), 10, ENDLESS);
    job(&project, "second", Some(80_000_000), 10, COUNT_GRAPHS);
    let mut first = project.start("run first --dry-run");
    until(120, || server.is_running("sum(j % 2)"));
    let second = project.start("run second --dry-run --wait 5m --json");
    let asking = "SHOW TRANSACTIONS YIELD metaData WHERE metaData.granted = false RETURN count(*)";
    until(120, || server.value(asking) == 1);
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(Output::after(second).exits(0).json()["regions"][0]["graphs"], 1);
}

#[test]
fn the_graph_of_a_job_without_an_estimate_counts_at_the_gate() {
    let server = Server::alone();
    let project = Project::new(&server);
    project.write("gdsrun.toml", "memory_budget = '10MB'");
    job(&project, "first", None, 100_000, ENDLESS);
    job(&project, "second", Some(9_900_000), 10, COUNT_GRAPHS);
    let first = project.start("run first --dry-run");
    until(120, || server.is_running("sum(j % 2)"));
    let refused = project.line("run second --dry-run");
    signal(&first, Signal::TERM);
    Output::after(first).exits(143);
    refused.exits(75).says("other runs and graphs leave");
    project.line("run second --dry-run").exits(0);
}

/// Starts a job whose `gds.wcc.write` then waits for a lock, in a transaction that GDS has opened.
/// Returns the process, the locks and the job's name.
fn blocked_in_gds(server: &Server, project: &Project) -> (Child, Locks, String) {
    let label = unique("Road");
    server.add(&label, "any", &disc(BERLIN, 20.0, 5));
    let manifest = "shared = true\nestimate = 'estimate.cypher'\ngraphs = ['graph']
                    steps = [{ file = 'project.cypher' }, { file = 'write.cypher', writes = true }]";
    let projection = format!("MATCH (n:{label}) RETURN gds.graph.project($graph, n).nodeCount AS n");
    let write =
        "CALL gds.wcc.write($graph, {writeProperty: 'part'}) YIELD componentCount RETURN componentCount";
    project.job(
        &label,
        manifest,
        &[("estimate", "RETURN 80000000 AS bytes"), ("project", &projection), ("write", write)],
    );
    let locks = server.lock(&format!("(n:{label})"));
    let child = project.start(&format!("run {label}"));
    until(120, || server.is_running("gds.wcc.write"));
    until(120, || {
        server.value("SHOW TRANSACTIONS YIELD protocol WHERE protocol = 'embedded' RETURN count(*)") == 1
    });
    (child, locks, label)
}

#[test]
fn a_run_that_loses_its_lease_during_a_gds_write_admits_that_it_may_have_written() {
    let server = Server::alone();
    let project = Project::new(&server);
    let (child, locks, _) = blocked_in_gds(&server, &project);
    server.terminate(Some("lease"));
    locks.release();
    let output = Output::after(child).exits(75).says("commits by itself and may have written since");
    assert!(!output.stderr.contains("writes nothing more"), "{output}");
}

#[test]
fn the_next_holder_waits_for_what_a_killed_runs_gds_write_may_still_commit() {
    let server = Server::alone();
    let project = Project::new(&server);
    let (mut killed, locks, job) = blocked_in_gds(&server, &project);
    killed.kill().unwrap();
    killed.wait().unwrap();
    let mut next = project.start(&format!("run {job} --wait 1m --timeout 2m"));
    let mut log = BufReader::new(next.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("procedure may have left open")));
    locks.release();
    assert!(next.wait().unwrap().success());
}

#[test]
fn a_dead_runs_statement_that_will_not_end_holds_its_heap_and_stops_no_other_region() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 20.0, 6)));
    // Like a large kNN, a read from a silent socket does not notice that it has been terminated.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let reading =
        format!("LOAD CSV FROM 'http://{}/a.csv' AS line RETURN count(*) AS n", silent.local_addr().unwrap());
    job(&project, "stuck", Some(80_000_000), 10, &reading);
    let mut child = project.start("run stuck");
    let connection = silent.accept().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();

    let output = project.line(&format!("run cluster --tenant {tenant}")).exits(0);
    assert!(!output.stderr.contains("Waiting"), "{output}");
    project.write("gdsrun.toml", "memory_budget = '100MB'");
    job(&project, "large", Some(80_000_000), 10, COUNT_GRAPHS);
    project.line("run large --dry-run").exits(75).says("leave 20 MB");

    drop((connection, silent));
    assert_eq!(project.line("clean --json").exits(0).json()["still_running"], json!([]));
    project.line("run large --dry-run").exits(0);
}

#[test]
fn a_large_top_k_is_warned_of_before_knn_starts() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 500.0, 1_000)));
    let plan = format!("plan cluster --tenant {tenant} --set top_k=400");
    project.line(&plan).exits(0).says("about 2,500 times as long");
    let exact = project.line(&format!("{plan} --set neighbours=exact")).exits(0);
    assert!(!exact.stderr.contains("times as long"), "{exact}");
}
