//! Two servers, routing and TLS.

use crate::harness::*;

#[test]
fn data_without_the_plugin_is_clustered_by_another_server() {
    let (data, gds, places) = (Server::bare(), Server::alone(), town(BERLIN, 600));
    let (project, tenant) = (Project::new(&data), data.tenant(&places));
    let run = ["run", "cluster", "--tenant", &tenant];
    project.run(&run).exits(2).says("no Graph Data Science plugin").says("--gds-uri");
    project.run(&["clean"]).exits(0);

    // With a second server, `clean` drops a dead run's graph there, and a run stores nothing there.
    project.write(".env", format!("GDS_URI={}\nGDS_PASSWORD={}", gds.uri, gds.password));
    let mut child = project.stalled(&gds, &run);
    project.run(&["clean"]).exits(0).prints("Nothing");
    child.kill().unwrap();
    child.wait().unwrap();
    until(30, || project.run(&["clean"]).exits(0).stdout.contains("Dropped 1 graph"));
    project.run(&run).exits(0);
    assert_eq!(gds.graphs(), [""; 0]);
    let stored = format!("MATCH (n) WHERE '{tenant}' IN [n.tenant, n.tenant_id] RETURN count(n)");
    assert_eq!(gds.value(&stored), 0);

    // The result is the same as on one server.
    let together = gds.tenant(&places);
    Project::new(&gds).cluster(&together, &[]);
    assert_eq!(data.clusters(&tenant), gds.clusters(&together));
}

#[test]
fn a_routed_address_works() {
    let server = Server::shared();
    let tenant = server.tenant(&disc(BERLIN, 50.0, 30));
    Project::new(server).cluster(&tenant, &["--uri", &server.uri.replace("bolt:", "neo4j:")]);
    assert!(server.clusters(&tenant).iter().all(Option::is_some));
}

#[test]
fn tls_checks_the_certificate_against_a_private_authority() {
    let server = Server::bare();
    let (project, tenant) = (Project::new(&server), server.tenant(&disc(BERLIN, 50.0, 7)));
    let authority = format!("--ca-cert={}", server.authority().display());
    let regions = |scheme: &str, more: &[&str]| {
        Output::of(
            project
                .command(&[
                    "regions",
                    "--json",
                    "--tenant",
                    &tenant,
                    "--uri",
                    &server.uri.replace("bolt", scheme),
                ])
                .args(more),
        )
    };
    for (scheme, more) in [("bolt+s", &[&*authority][..]), ("neo4j+s", &[&*authority]), ("bolt+ssc", &[])] {
        assert_eq!(regions(scheme, more).exits(0).json()[0]["points"], 7);
    }
    regions("bolt+s", &[]).exits(2).says("--ca-cert");
    regions("bolt", &[&authority]).exits(2).says("would not check it");
    certify(&project.path(""));
    regions("bolt+s", &["--ca-cert=ca.pem"]).exits(2).says("cannot trust");
}
