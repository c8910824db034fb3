//! Runs that meet, die, or lose their lease.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_busy_region_names_its_holder_and_a_waiting_run_takes_over_after_a_kill() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 50.0, 30)));
    let run = ["run", "cluster", "--json", "--tenant", &tenant];
    let mut holder = project.stalled(&server, &run);

    // A second run is refused, but a dry run needs no lease.
    let refused = project.run(&run).exits(75).says(&format!("process {}", holder.id())).json();
    assert_eq!(refused["regions"][0]["status"], "busy");
    project.cluster(&tenant, &["--dry-run"]);

    // A run that waits takes over when the holder dies, and drops the holder's graph.
    let waiting = start(project.command(&run).args(["--wait", "5m"]));
    until(60, || {
        server.value("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN count(*)") == 1
    });
    holder.kill().unwrap();
    holder.wait().unwrap();
    Output::after(waiting).exits(0).says("that dead runs had left");
    assert!(server.clusters(&tenant).iter().all(Option::is_some));
    assert_eq!(server.graphs(), [""; 0]);

    let runs = project.run(&["runs", "--json", "--tenant", &tenant]).exits(0).json();
    let statuses: Vec<_> = runs["runs"].as_array().unwrap().iter().map(|run| &run["status"]).collect();
    assert_eq!(json!(statuses), json!(["done", "busy", "abandoned"]));
}

#[test]
fn clean_spares_live_dry_runs_and_other_peoples_graphs_unless_it_is_given_the_run() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 50.0, 30)));
    server.query("RETURN gds.graph.project('gdsrun-mine', 1, 2).nodeCount");
    let dry = ["run", "cluster", "--dry-run", "--tenant", &tenant];

    // The graph of a dry run stays while the run lives, and is dropped after it has died.
    let mut child = project.stalled(&server, &dry);
    project.run(&["clean"]).exits(0).prints("Nothing");
    assert_eq!(server.graphs().len(), 2);
    child.kill().unwrap();
    child.wait().unwrap();
    until(30, || project.run(&["clean"]).exits(0).stdout.contains("Dropped 1 graph"));

    // A stopped process keeps its connections open, as a host that has vanished does.
    let child = project.stalled(&server, &dry);
    signal(&child, Signal::STOP);
    let live = &project.run(&["runs", "--json", "--tenant", &tenant]).exits(0).json()["runs"][0];
    assert_eq!((&live["status"], &live["dry_run"]), (&json!("running"), &json!(true)));
    project.run(&["clean", "--run", live["run_id"].as_str().unwrap()]).exits(0).prints("Dropped 1 graph");
    assert_eq!(server.graphs(), ["gdsrun-mine"]);
    signal(&child, Signal::CONT);
    Output::after(child).exits(75);
    server.query("CALL gds.graph.drop('gdsrun-mine') YIELD graphName");
}

#[test]
fn a_run_that_has_lost_its_lease_writes_nothing_more() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 200.0, 3_000)));
    project.write("gdsrun.toml", "transaction_memory = '1kB'");
    let written = || server.clusters(&tenant).iter().flatten().count();
    let child =
        start(&mut project.command(&["run", "cluster", "--tenant", &tenant, "--set", "batch_size=1"]));
    until(120, || written() > 0);
    server.terminate(Some("lease"));
    Output::after(child).exits(75).says("lost its lease");
    let before = written();
    assert!(before < 2_900);

    let runs = project.run(&["runs", "--json", "--tenant", &tenant]).exits(0).json();
    // The partial write is on record until the next run completes it.
    assert_eq!(runs["runs"][0]["written"], before);
    assert_eq!(runs["unfinished"][0]["region"], "all");
    project.run(&["export", "--tenant", &tenant, "-o", "x.csv"]).exits(75).says("unfinished");
    project.cluster(&tenant, &[]);
    assert_eq!(project.run(&["runs", "--json", "--tenant", &tenant]).json()["unfinished"], json!([]));
}

#[test]
fn a_run_waits_out_other_clients_timed_out_transactions() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 50.0, 30)));
    let proxy = Proxy::to(&server);
    let child = server.with_timed_out_transactions(|| {
        let mut child = project.start(&format!("run cluster --tenant {tenant} --uri {}", proxy.uri));
        // A run that has been held up for a while tries to close its own dead connections.
        let is_held_up = || proxy.sent().iter().any(|sent| sent.contains("killConnection"));
        until(120, || is_held_up() || child.try_wait().unwrap().is_some());
        child
    });
    Output::after(child).exits(0);
    assert!(server.clusters(&tenant).iter().any(Option::is_some));
}

#[test]
fn twenty_runs_at_once_on_a_small_heap_queue_or_exit_75() {
    let server = Server::alone();
    let (project, places) = (Project::new(&server), town(BERLIN, 1_500));
    let tenant = server.tenant(&places);
    let child = |at: usize| {
        let wait = if at.is_multiple_of(2) { "10m" } else { "0s" };
        start(&mut project.command(&[
            "run",
            "cluster",
            "--dry-run",
            "--json",
            "--tenant",
            &tenant,
            "--wait",
            wait,
        ]))
    };
    let mut children: Vec<_> = (0..20).map(child).collect();
    let mut most = 0;
    // Until all runs have ended, this counts how many of them hold a graph at once.
    until(600, || {
        let graphs = server.graphs();
        let runs = std::collections::HashSet::<&str>::from_iter(graphs.iter().map(|name| &name[..29]));
        most = runs.len().max(most);
        children.iter_mut().all(|child| child.try_wait().unwrap().is_some())
    });

    let plan = &project.run(&["plan", "cluster", "--json", "--tenant", &tenant]).json()["regions"][0];
    let room = plan["memory_capacity"].as_u64().unwrap() / plan["memory_needed"].as_u64().unwrap();
    assert!((1..=room).contains(&(most as u64)) && room < 10, "{most} at once, with room for {room}");
    for (at, output) in children.into_iter().map(Output::after).enumerate() {
        assert!(
            output.status == 0 || at % 2 == 1 && output.status == 75 && output.stderr.contains("other runs"),
            "{output}"
        );
    }
    assert_eq!(server.graphs(), [""; 0]);
}
