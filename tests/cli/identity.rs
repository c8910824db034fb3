//! Cluster ids and `Cluster` nodes, from one run to the next.

use serde_json::{Value, json};

use crate::harness::*;

fn changes(report: &Value) -> Value {
    json!(["kept", "new", "gone", "moved", "written"].map(|figure| &report["regions"][0][figure]))
}

fn stored(server: &Server, tenant: &str) -> Value {
    server.value(&format!(
        "MATCH (c:Cluster {{tenant_id: '{tenant}'}}) WITH c ORDER BY c.id RETURN collect([c.id, c.size])"
    ))
}

#[test]
fn clusters_keep_their_ids_as_they_change_and_one_that_returns_has_its_own() {
    let server = Server::shared();
    let spot = |at: f64, count: usize| disc(offset(BERLIN, at * 1_000.0, 0.0), 20.0, count);
    let (tenant, project) =
        (server.tenant(&[spot(0.0, 8), spot(1.0, 7), spot(2.0, 6)].concat()), Project::new(server));
    assert_eq!(changes(&project.cluster(&tenant, &[])), json!([0, 3, 0, 21, 21]));
    let stamps = format!(
        "MATCH (d:Delivery {{tenant_id: '{tenant}'}}) WHERE d.id < 8 RETURN collect(DISTINCT toString(d.clustered_at))"
    );
    let stamped = server.value(&stamps);
    assert_eq!(changes(&project.cluster(&tenant, &[])), json!([3, 0, 0, 0, 0]));

    // The second cluster outgrows the first. The third ends, because two of its deliveries lose their
    // position.
    server.add("Delivery", &tenant, &spot(1.0, 7));
    server.query(&format!(
        "MATCH (d:Delivery {{tenant_id: '{tenant}'}}) WHERE d.id IN [19, 20] REMOVE d.location"
    ));
    assert_eq!(changes(&project.cluster(&tenant, &[])), json!([2, 0, 1, 13, 13]));
    assert_eq!(stored(server, &tenant), json!([["all-1", 8], ["all-2", 14]]));
    assert_eq!(server.clusters(&tenant)[15..21], [const { None }; 6]);

    server.add("Delivery", &tenant, &spot(2.0, 6));
    project.cluster(&tenant, &[]);
    assert_eq!(stored(server, &tenant), json!([["all-1", 8], ["all-2", 14], ["all-3", 10]]));
    assert_eq!(server.value(&stamps), stamped);
}

#[test]
fn a_cluster_node_has_its_centroid_and_outline() {
    let server = Server::shared();
    let tenant = server.tenant(&disc(BERLIN, 50.0, 40));
    Project::new(server).cluster(&tenant, &[]);
    let rows = server.query(&format!(
        "MATCH (c:Cluster {{tenant_id: '{tenant}'}}) WITH c, point({{latitude: 52.5, longitude: 13.4}}) AS centre
         RETURN c.region AS region, c.size AS size, point.distance(c.centroid, centre) < 2 AS centred,
                size(c.outline) > 5 AND all(corner IN c.outline WHERE 25 < point.distance(corner, centre) < 51) AS outlined"
    ));
    assert_eq!(rows, [json!({ "region": "all", "size": 40, "centred": true, "outlined": true })]);
}

#[test]
fn an_unfinished_write_is_not_exported_and_the_next_run_mends_it() {
    let server = Server::shared();
    let places = town(BERLIN, 1_000);
    let (tenant, undisturbed, project) =
        (server.tenant(&places), server.tenant(&places), Project::new(server));
    project.cluster(&undisturbed, &[]);
    let write = include_str!("../../queries/cluster/write.cypher");
    project.write("queries/cluster/write.cypher", write.replace("count(*)", "count(1 / (key - 900))"));
    project.write("gdsrun.toml", "transaction_memory = '1kB'");
    project.run(&["run", "cluster", "--tenant", &tenant, "--set", "batch_size=100"]).exits(1);
    assert!(server.clusters(&tenant).iter().any(Option::is_some));
    let export = || project.run(&["export", "--tenant", &tenant, "-o", "out.geojson"]);
    export().exits(75).says("unfinished").says("gdsrun run cluster");
    assert!(!project.path("out.geojson").exists());

    project.write("queries/cluster/write.cypher", write);
    project.cluster(&tenant, &[]);
    export().exits(0);
    assert_eq!(server.clusters(&tenant), server.clusters(&undisturbed));
    assert_eq!(stored(server, &tenant), stored(server, &undisturbed));
}
