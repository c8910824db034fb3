//! A run that has lost its lease, to a successor or to a repartition, changes nothing more.

use std::process::Child;

use crate::harness::*;

/// Starts a run and freezes its process while its only batch waits for a lock, as if its host had vanished.
fn frozen_in_its_write(server: &Server, project: &Project, tenant: &str) -> (Child, Locks) {
    let locks = server.lock(&format!("(n:Delivery {{tenant_id: '{tenant}', id: 0}})"));
    let child = project.start(&format!("run cluster --tenant {tenant}"));
    server.await_blocked(1);
    signal(&child, Signal::STOP);
    (child, locks)
}

#[test]
fn a_successor_ends_the_batch_of_a_live_writer() {
    let server = Server::alone();
    let places = [disc(BERLIN, 20.0, 6), disc(offset(BERLIN, 900.0, 0.0), 20.0, 20)].concat();
    let (project, tenant) = (Project::new(&server), server.tenant(&places));
    let (first, locks) = frozen_in_its_write(&server, &project, &tenant);
    server.terminate(Some("lease"));

    // The successor leaves the locked delivery unassigned, so it does not wait for the lock.
    project.cluster(&tenant, &["--set", "min_cluster_size=10"]);
    let written = server.clusters(&tenant);
    locks.release();
    signal(&first, Signal::CONT);
    Output::after(first).exits(75);
    assert!(server.clusters(&tenant) == written && written[0].is_none() && written[6].is_some());
    server.assert_sizes_are_right(&tenant);
}

#[test]
fn a_repartition_ends_the_batch_of_a_live_writer_of_the_old_regions() {
    let server = Server::alone();
    let places = [vec![(40.0, 10.0); 5], disc(BERLIN, 20.0, 20)].concat();
    let (project, tenant) = (Project::new(&server), server.tenant(&places));
    let (first, locks) = frozen_in_its_write(&server, &project, &tenant);

    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.boxes.city = [13, 52, 14, 53]"));
    let successor = project.start(&format!("run cluster --tenant {tenant} --repartition --wait 5m"));
    until(120, || server.clusters(&tenant)[5].is_some());
    locks.release();
    signal(&first, Signal::CONT);
    Output::after(first).exits(75);
    Output::after(successor).exits(0);
    assert_eq!(server.clusters(&tenant), [vec![None; 5], vec![Some("city-1".to_owned()); 20]].concat());
    server.assert_sizes_are_right(&tenant);
}

#[test]
fn a_new_epoch_alone_stops_a_writer_whose_lock_is_intact() {
    let server = Server::alone();
    // Of a write in batches, only those that have begun may commit.
    for (settings, lanes, most) in [("", 1, 0), ("transaction_memory = '1B'", 3, 3)] {
        let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 20.0, 20)));
        project.write("gdsrun.toml", settings);
        let locks = server.lock(&format!("(n:Delivery {{tenant_id: '{tenant}'}})"));
        let writer = project.start(&format!("run cluster --tenant {tenant} --set batch_size=1"));
        server.await_blocked(lanes);
        server.query(&format!("MATCH (r:GdsrunRegion {{tenant: '{tenant}'}}) SET r.epoch = r.epoch + 1"));
        locks.release();
        Output::after(writer).exits(75).says("lost its lease");
        assert!(server.clusters(&tenant).iter().flatten().count() <= most);
    }
}

#[test]
fn holds_are_pinged_while_a_step_computes_so_their_loss_ends_the_run() {
    let server = Server::alone();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 50.0, 30)));
    for (role, cause) in [("lease", "lost its lease"), ("presence", "has ended this run")] {
        let child = project.stalled(&server, &["run", "cluster", "--tenant", &tenant, "--timeout", "2m"]);
        server.terminate(Some(role));
        Output::after(child).exits(75).says(cause);
        assert_eq!(server.graphs(), [""; 0]);
    }
}

#[test]
fn a_routed_read_under_a_lease_waits_for_the_leaders_last_commit() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 50.0, 30)));
    let proxy = Proxy::to(server);
    project.cluster(&tenant, &["--uri", &proxy.uri.replace("bolt:", "neo4j:")]);

    // A pool that has just been opened has a bookmark of its own only if it has committed something.
    let selecting = "RETURN id(d) AS node";
    let sent = proxy.sent();
    let connection = sent.iter().find(|sent| sent.contains(selecting) && sent.contains("lease")).unwrap();
    let (before, _) = connection.split_once(selecting).unwrap();
    let (_, after_the_commit) = before.split_once("RETURN 1 AS alive").unwrap();
    assert!(after_the_commit.contains("bookmarks"), "{before}");
}
