//! Graphs and depots are judged by whose nodes they have, however the Cypher finds them.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_graph_with_another_tenants_nodes_is_refused_however_it_is_made_and_used() {
    let shop = Shop::new("properties = ['links']", "");
    shop.query("CREATE (:@ {tenant_id: 'another', country: 'NL'})");
    let steps = "graphs = ['graph']\nsteps = [{ file = 'project.cypher' }, { file = 'compute.cypher' }, { file = 'end.cypher' }]";
    shop.edit_manifest("steps = [{ file = 'compute.cypher' }]", steps);
    shop.edit_manifest("[result]", "[result]\nstep = 'compute.cypher'");
    let write = |file: &str, cypher: &str| {
        shop.project.write(shop.fill(&format!("queries/@/{file}.cypher")), shop.fill(cypher))
    };
    write(
        "compute",
        "WITH $graph AS name CALL gds.degree.stream(name) YIELD nodeId, score WHERE nodeId IN $nodes RETURN nodeId AS node, score AS links",
    );
    write("end", "CALL gds.graph.drop($graph) YIELD nodeCount RETURN nodeCount");
    for finding in [
        "MATCH (c:@) WITH c AS source",
        "MATCH (c:@) WHERE $tenant IS NOT NULL WITH collect(id(c)) AS all UNWIND all AS source",
        "CALL () { MATCH (c:@) RETURN c } WITH {node: c}.node AS source",
    ] {
        write(
            "project",
            &format!(
                "{finding} WITH gds.graph.project($graph, source, null) AS g RETURN g.nodeCount AS nodes"
            ),
        );
        shop.line("run @ --force").exits(2).says("1 node of other tenants, such as 'another'");
    }
    assert_eq!(shop.stored("links"), json!([null, null, null, null, null, null]));
    write(
        "project",
        "MATCH (c:@) WHERE {{ in_tenant('c') }} WITH gds.graph.project($graph, c, null) AS g RETURN g.nodeCount AS nodes",
    );
    assert_eq!(shop.run(), [6, 6, 0]);
}

#[test]
fn a_step_that_deletes_or_makes_relationships_at_another_tenants_nodes_fails() {
    let shop = Shop::new("", "");
    shop.edit_manifest("'compute.cypher' }]\n[result]", "'compute.cypher', writes = true }]");
    shop.query("CREATE (:@ {tenant_id: 'another', n: 0})-[:KNOWS]->(:@Shared)");
    let count = || shop.value("MATCH (:@)-[r]->() RETURN count(r)");
    for slip in [
        "MATCH (:@)-[r:KNOWS]->() DELETE r",
        "MATCH (o:@ {n: 0}) MERGE (c)-[:KNOWS]->(o) ON CREATE SET c.seen = true",
    ] {
        shop.compute(slip);
        shop.line("run @ --force").exits(2).says("another tenant, `another`");
        assert_eq!(count(), 1);
    }
    shop.compute("MATCH (shared:@Shared) CREATE path = (c)-[r:KNOWS]->(shared) SET r.since = 1, shared.known = true WITH c, r WHERE c.n > 0 DETACH DELETE r, c");
    shop.line("run @").exits(0);
    assert_eq!(count(), 2);
}

fn with_depots(settings: &str, depots: &str) -> Trial {
    let trial = Trial::new(KINDS[1], settings);
    Server::shared()
        .query(&trial.fill(&format!("UNWIND {depots} AS row CREATE (depot:@Depot) SET depot = row")));
    trial
}

#[test]
fn another_tenants_depot_is_refused_even_with_the_key_of_ones_own() {
    let trial = with_depots(
        "",
        "[{tenant_id: '@', code: 1, lat: 52.5, lon: 13.4}, {tenant_id: 'another', code: 1, lat: 52.5, lon: 13.7}, {code: 2, lat: 52.5, lon: 13.8}]",
    );
    let only = |condition: &str| {
        let columns = "depot.code AS key, depot.lat AS latitude, depot.lon AS longitude, 500 AS capacity";
        trial.step("depots", &format!("MATCH (depot:@Depot) WHERE {condition} RETURN {columns}"));
    };
    only("depot.lon > 13.5");
    trial.is_refused(2, "the depot `1` of another tenant, 'another'");
    only("coalesce(depot.tenant_id = $tenant, true)");
    trial.run("").exits(0);
}

#[test]
fn a_depot_may_move_to_another_region_but_not_serve_two() {
    let trial = with_depots(
        "tenants.@.regions.property = 'city'",
        "[{id: 'west', cities: ['a']}, {id: 'east', cities: ['b']}]",
    );
    trial.change("d.id >= 120", "SET d.city = 'b'");
    trial.step("depots", "MATCH (depot:@Depot) WHERE $region IN depot.cities RETURN depot.id AS key, 52.5 AS latitude, 13.5 AS longitude, 500 AS capacity");
    trial.run("").exits(0);
    let assign = |cities: &str| {
        Server::shared()
            .query(&trial.fill(&format!("MATCH (depot:@Depot) SET depot.cities = {cities}[depot.id]")))
    };
    assign("{west: ['a', 'b'], east: []}");
    trial.is_refused(1, "serves the region `b` too");
    assign("{west: ['b'], east: ['a']}");
    trial.run("--force").exits(0);
    let sizes =
        "MATCH (z:Zone {tenant_id: '@'}) WITH z ORDER BY z.id RETURN collect([z.id, z.region, z.size])";
    assert_eq!(Server::shared().value(&trial.fill(sizes)), json!([["east", "a", 120], ["west", "b", 120]]));
    assert_eq!(trial.results(), 240);
}
