//! Two processes that want the same deliveries.

use crate::harness::*;

/// Deliveries 0 to 19 and 40 to 59 are in the city A, and 20 to 39 in B.
fn two_cities(server: &Server) -> (Project, String) {
    let spot = |at: f64| disc(offset(BERLIN, at * 2_000.0, 0.0), 30.0, 20);
    let (project, tenant) =
        (Project::new(server), server.tenant(&[spot(0.0), spot(1.0), spot(2.0)].concat()));
    server.set(&tenant, 0..60, "city", "['A', 'B', 'A'][d.id / 20]");
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.property = 'city'"));
    (project, tenant)
}

#[test]
fn deliveries_that_move_between_regions_which_run_side_by_side_keep_their_new_id() {
    let server = Server::alone();
    let (project, tenant) = two_cities(&server);
    project.cluster(&tenant, &[]);
    server.set(&tenant, 40..60, "city", "'B'");

    let locks = server.lock(&format!("(n:Delivery {{tenant_id: '{tenant}', id: 59}})"));
    let taking = project.start(&format!("run cluster --tenant {tenant} --region B"));
    server.await_blocked(1);
    let clearing = project.start(&format!("run cluster --tenant {tenant} --region A"));
    server.await_blocked(2);
    locks.release();
    Output::after(taking).exits(0);
    Output::after(clearing).exits(0);
    assert_eq!(server.clusters(&tenant)[40..], vec![Some("B-2".to_owned()); 20]);
    server.assert_sizes_are_right(&tenant);
}

#[test]
fn a_run_that_read_before_a_move_does_not_overwrite_the_region_that_read_after_it() {
    let server = Server::alone();
    let (project, tenant) = two_cities(&server);
    let locks = server.lock(&format!("(n:Delivery {{tenant_id: '{tenant}', id: 0}})"));
    let stale = project.start(&format!("run cluster --tenant {tenant} --region A"));
    server.await_blocked(1);
    server.set(&tenant, 40..60, "city", "'B'");
    project.cluster(&tenant, &["--region", "B"]);
    locks.release();

    Output::after(stale).exits(75).says("another region's run has taken");
    assert!(
        server.clusters(&tenant)[40..].iter().all(|id| id.as_ref().is_some_and(|id| id.starts_with("B-")))
    );
    project.cluster(&tenant, &["--region", "A"]);
    server.assert_sizes_are_right(&tenant);
}

/// Starts `job` under one tenant's name, and expects the run under another name to find the region busy.
fn assert_one_lease(server: &Server, project: &Project, label: &str, job: &str) {
    let locks = server.lock(&format!("(n:{label})"));
    let first = project.start(&format!("run {job} --tenant x{label}"));
    server.await_blocked(1);
    project.line(&format!("run {job} --tenant y{label}")).exits(75).says(&format!("process {}", first.id()));
    locks.release();
    Output::after(first).exits(0);
}

#[test]
fn nodes_without_tenants_have_one_lease_under_any_name() {
    let server = Server::alone();
    let (project, label) = (Project::new(&server), unique("Stop"));
    server.add(&label, "any", &disc(BERLIN, 30.0, 20));
    project.write(
        "gdsrun.toml",
        format!("[schema]\nlabel = '{label}'\ncluster_label = 'C{label}'\ntenant = false"),
    );
    assert_one_lease(&server, &project, &label, "cluster");
}

#[test]
fn a_shared_job_has_one_lease_for_all_tenants_and_is_listed_once() {
    let server = Server::alone();
    let (project, label) = (Project::new(&server), unique("Road"));
    server.add(&label, "any", &[BERLIN]);
    project.write("gdsrun.toml", format!("[tenants.x{label}]\n[tenants.y{label}]"));
    let manifest = "shared = true\nsteps = [{ file = 'write.cypher', writes = true }]";
    project.job(&label, manifest, &[("write", &format!("MATCH (n:{label}) SET n.done = true"))]);
    assert_one_lease(&server, &project, &label, &label);

    let listed = project.line(&format!("regions --job {label} --all-tenants --json")).exits(0).json();
    assert!(listed.as_array().unwrap().len() == 1 && listed[0]["tenant"] == "default", "{listed}");
    project.line(&format!("run {label} --tenant default --region all")).exits(0);
}

#[test]
fn regions_pass_the_gate_while_another_run_changes_its_graph() {
    let server = Server::alone();
    let places: Vec<_> =
        (0..12).flat_map(|at| disc(offset(BERLIN, f64::from(at) * 900.0, 0.0), 20.0, 6)).collect();
    let (project, tenant) = (Project::new(&server), server.tenant(&places));
    server.set(&tenant, 0..72, "cell", "d.id / 6");
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.property = 'cell'"));
    let churn = "UNWIND range(1, 100000000) AS i
                 CALL gds.graph.relationships.toUndirected($graph, {relationshipType: 'A', mutateRelationshipType: 'T' + i})
                 YIELD relationshipsWritten
                 CALL (i) {
                   WITH i WHERE i > 200
                   CALL gds.graph.relationships.drop($graph, 'T' + (i - 200)) YIELD graphName RETURN count(*) AS dropped
                 }
                 RETURN count(*) AS changes";
    project.job(
        "churn",
        "shared = true\ngraphs = ['graph']\nsteps = [{ file = 'project.cypher' }, { file = 'churn.cypher' }]",
        &[
            ("project", "RETURN gds.graph.project($graph, 1, 2, {relationshipType: 'A'}).nodeCount AS n"),
            ("churn", churn),
        ],
    );
    let churning = project.start("run churn");
    until(120, || server.is_running("'T' + i}"));
    let output = project.line(&format!("run cluster --tenant {tenant} --set neighbours=exact --parallel 4"));
    signal(&churning, Signal::TERM);
    Output::after(churning).exits(143);
    output.exits(0);
    server.assert_sizes_are_right(&tenant);
}
