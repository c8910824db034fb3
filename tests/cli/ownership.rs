//! What a job does with the relationships, properties and nodes of others that lie beside its own.

use serde_json::json;

use crate::harness::*;

const PAIRS: &str =
    "MATCH (o:@ {tenant_id: '@', n: c.n + 1, country: c.country}) RETURN id(c) AS node, id(o) AS other";

fn similar(columns: &str) -> Shop {
    let shop = Shop::new("relationship = 'LIKE'", &format!("{PAIRS}, {columns}"));
    shop.run();
    shop
}

fn links(shop: &Shop) -> serde_json::Value {
    shop.value("MATCH (a:@)-[r:LIKE]->(b) WITH a, b, r ORDER BY a.n, b.n, id(r) WHERE a.n < 3 RETURN collect([a.n, b.n, properties(r)])")
}

#[test]
fn others_relationships_and_their_properties_on_the_jobs_own_outlast_runs_and_a_restore() {
    let shop = similar("1 AS score, 'x' AS why");
    let first = shop.line("history @ --json").json()["runs"][0]["run_id"].as_str().unwrap().to_owned();
    shop.query("MATCH (:@ {n: 0})-[r:LIKE]->() SET r.note = 'checked'");
    shop.query("MATCH (a:@ {n: 1}), (b:@) WHERE b.n IN [0, 2] CREATE (a)-[:LIKE {by: 'editor'}]->(b)");
    let before = links(&shop);
    assert_eq!(shop.run(), [4, 0, 0]);

    shop.compute(&format!("{PAIRS}, 2 AS score"));
    assert_eq!(shop.run(), [4, 4, 0]);
    let editors = json!({ "by": "editor" });
    let [noted, plain] = [json!({ "score": 2, "note": "checked" }), json!({ "score": 2 })];
    let mut found = links(&shop).as_array().unwrap().clone();
    found.sort_by_key(|link| link.to_string());
    assert_eq!(json!(found), json!([[0, 1, noted], [1, 0, editors], [1, 2, editors], [1, 2, plain]]));

    shop.line(&format!("restore @ --to {first}")).exits(0);
    assert_eq!(links(&shop), before);
}

#[test]
fn a_relationship_with_a_note_is_deleted_only_by_force() {
    let shop = similar("1 AS score");
    shop.query("MATCH (:@ {n: 0})-[r:LIKE]->() SET r.note = 'checked'");
    shop.compute(&format!("AND c.n > 0 {PAIRS}, 1 AS score"));
    shop.line("run @").exits(1).says("note: 'checked'");
    assert_eq!(links(&shop).as_array().unwrap().len(), 2);
    shop.line("run @ --force").exits(0);
    assert_eq!(links(&shop), json!([[1, 2, { "score": 1 }]]));
}

#[test]
fn a_job_may_add_a_property_to_its_result_but_not_one_of_the_applications() {
    let shop = Shop::new("properties = ['rank']", "RETURN id(c) AS node, c.n AS rank");
    shop.run();
    shop.query("MATCH (c:@) SET c.rating = 'good'");
    shop.compute("RETURN id(c) AS node, c.n + 1 AS rank, 0 AS rating, 0 AS stars");
    shop.edit_manifest("'rank'", "'rank', 'rating'");
    for _ in 0..2 {
        shop.line("run @").exits(1).says("'good'");
    }
    shop.edit_manifest("'rating'", "'stars'");
    assert_eq!(shop.run(), [6, 6, 0]);
}

#[test]
fn a_job_that_gains_a_result_does_not_take_what_is_stored_for_its_own() {
    let shop = Shop::new("properties = ['email2']", "RETURN id(c) AS node, 1 AS rating");
    shop.edit_manifest("[result]\nproperties = ['email2']", "# no result");
    shop.line("run @").exits(0);
    shop.query("MATCH (c:@) SET c.rating = 'good'");
    shop.edit_manifest("# no result", "[result]\nproperties = ['rating']");
    for _ in 0..2 {
        shop.line("run @").exits(1).says("'good'");
    }
}

#[test]
fn of_nodes_in_no_region_only_the_jobs_own_values_are_removed() {
    let shop = Shop::new("properties = ['rank']", "RETURN id(c) AS node, c.n AS rank");
    shop.run();
    shop.query("MATCH (c:@) WHERE c.n IN [0, 4, 5] REMOVE c.country");
    shop.query("MATCH (c:@ {n: 5}) SET c.rank = 'mine'");
    shop.run();
    assert_eq!(shop.stored("rank"), json!([null, 1, 2, 3, null, "mine"]));
}

#[test]
fn a_new_delivery_may_come_with_one_of_the_jobs_ids_and_a_groups_node_must_be_the_jobs() {
    let trial = Trial::new(KINDS[0], "");
    Server::shared().query(&trial.fill("CREATE (:Cluster {tenant_id: '@', id: 'all-2', size: 3})"));
    trial.is_refused(1, "the node with the key 'all-2'");
    Server::shared().query(&trial.fill("MATCH (c:Cluster {tenant_id: '@'}) DELETE c"));
    trial.run("").exits(0);
    let far = "CREATE (:@ {tenant_id: '@', id: 999, cluster_id: d.cluster_id, location: point({latitude: 1, longitude: 1})})";
    trial.change("d.id = 0", far);
    trial.run("").exits(0);
    assert_eq!(trial.results(), 240);
}
