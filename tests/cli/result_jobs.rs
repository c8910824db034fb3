//! Jobs with a `[result]`, whose write the runner owns.

use serde_json::{Value, json};

use crate::harness::*;

const SCORES: &str = "RETURN id(c) AS node, c.n * 10 AS score";
const NEXT: &str =
    "MATCH (o:@ {tenant_id: '@'}) WHERE o.n = c.n + 1 RETURN id(c) AS node, id(o) AS other, 1 AS weight";

fn links(shop: &Shop) -> Value {
    shop.value(
        "MATCH (a:@)-[r:NEXT]->(z) WITH a, r, z ORDER BY a.n, z.n RETURN collect([a.n, z.n, r.weight])",
    )
}

#[test]
fn properties_are_written_once_and_then_only_where_they_differ() {
    let shop = Shop::new("properties = ['score']", SCORES);
    assert_eq!([shop.run(), shop.run()], [[6, 6, 0], [6, 0, 0]]);
    shop.compute("AND c.n > 0 RETURN id(c) AS node, CASE c.n WHEN 1 THEN 7 WHEN 3 THEN null ELSE c.n * 10 END AS score");
    assert_eq!(shop.run(), [5, 1, 2]);
    assert_eq!(shop.stored("score"), json!([null, 7, 20, null, 40, 50]));
}

#[test]
fn equal_values_of_any_type_are_not_written_again() {
    let shop = Shop::new(
        "properties = ['a', 'b', 'c', 'd', 'e', 'f', 'g']",
        "RETURN id(c) AS node, [1, 2.5] AS a, 0.0 / 0.0 AS b, duration('P1DT2S') AS c, point({x: 1, y: 2}) AS d,
                datetime('2026-01-02T03:04:05[Europe/Berlin]') AS e, [] AS f, -0.0 AS g",
    );
    assert_eq!([shop.run(), shop.run()], [[6, 6, 0], [6, 0, 0]]);
}

#[test]
fn a_dry_run_counts_what_it_would_write_and_writes_nothing() {
    let shop = Shop::new("properties = ['score']", SCORES);
    assert_eq!(shop.line("run @ --dry-run --json").exits(0).json()["regions"][0]["written"], 3);
    assert_eq!(shop.stored("score"), json!(vec![(); 6]));
}

#[test]
fn nodes_of_a_vanished_partition_or_of_none_lose_every_kind_of_result() {
    for (result, compute, left) in [
        ("properties = ['score']", SCORES, "RETURN COUNT { (c:@) WHERE c.score IS NOT NULL }"),
        ("relationship = 'NEXT'", NEXT, "RETURN COUNT { (:@)-->() }"),
        (
            "community = 'score'",
            "RETURN id(c) AS node, 1 AS community",
            "RETURN COUNT { (c:@) WHERE c.score IS NOT NULL }",
        ),
    ] {
        let shop = Shop::new(result, compute);
        shop.run();
        shop.query("MATCH (c:@ {country: 'DE'}) REMOVE c.country");
        let report = shop.line("run @ --json").exits(0).json();
        assert!(report["outside"] == 3 && shop.value(left) == 3, "{result}: {report}");
    }
}

#[test]
fn relationships_are_created_updated_and_deleted_and_never_doubled() {
    let shop = Shop::new("relationship = 'NEXT'", NEXT);
    assert_eq!([shop.run(), shop.run()], [[5, 5, 0], [5, 0, 0]]);
    shop.query("MATCH (a:@ {n: 0}), (z:@ {n: 1}) CREATE (a)-[:NEXT {weight: 1}]->(z)");
    shop.compute(&format!("AND c.n <> 4 {}", NEXT.replace("1 AS weight", "1 + c.n / 3 AS weight")));
    assert_eq!(shop.run(), [4, 2, 1]);
    assert_eq!(links(&shop), json!([[0, 1, 1], [1, 2, 1], [2, 3, 1], [3, 4, 2]]));
}

#[test]
fn a_relationship_may_lead_to_a_shared_node_and_spares_those_to_other_labels() {
    let shop = Shop::new(
        "relationship = 'NEXT'\nto = 'Product@'",
        "MATCH (p:Product@) RETURN id(c) AS node, id(p) AS other",
    );
    shop.query("MATCH (a:@ {n: 0}), (z:@ {n: 1}) CREATE (a)-[:NEXT]->(z), (:Product@ {id: 1})");
    assert_eq!([shop.run(), shop.run()], [[6, 6, 0], [6, 0, 0]]);
    assert_eq!(shop.value("RETURN COUNT { (:@)-[:NEXT]->() }"), 7);
}

#[test]
fn batches_of_relationships_that_share_their_nodes_are_all_written_once() {
    let shop = Shop::new("relationship = 'NEXT'", "");
    shop.query(
        "UNWIND range(6, 2999) AS n CREATE (:@ {tenant_id: '@', n: n, email: toString(n), country: 'NL'})",
    );
    shop.compute(
        "WITH collect(id(c)) AS ids UNWIND range(0, size(ids) - 1) AS i UNWIND range(1, 8) AS step
         RETURN DISTINCT ids[i] AS node, ids[(i + step * 367) % size(ids)] AS other",
    );
    let [rows, written, _] = shop.run();
    assert!(
        rows > 20_000 && written == rows && shop.value("RETURN COUNT { (:@)-->() }") == rows,
        "{rows} {written}"
    );
}

#[test]
fn communities_keep_their_ids_however_the_algorithm_numbers_them_and_no_id_returns() {
    let shop = Shop::new(
        "community = 'segment'\ncommunity_label = 'Segment@'",
        "RETURN id(c) AS node, c.n % 3 / 2 AS community",
    );
    shop.run();
    let first = json!(["NL-1", "NL-1", "NL-2", "DE-1", "DE-1", "DE-2"]);
    assert_eq!(shop.stored("segment"), first);
    shop.compute("RETURN id(c) AS node, ['b', 'a'][c.n % 3 / 2] AS community");
    assert_eq!((shop.run(), shop.stored("segment")), ([6, 0, 0], first));

    shop.compute("RETURN id(c) AS node, 0 AS community");
    shop.run();
    shop.compute("RETURN id(c) AS node, c.n = 2 AS community");
    shop.run();
    let nodes =
        "MATCH (s:Segment@ {tenant_id: '@'}) WITH s ORDER BY s.id RETURN collect([s.id, s.region, s.size])";
    assert_eq!(shop.value(nodes), json!([["DE-1", "DE", 3], ["NL-1", "NL", 2], ["NL-3", "NL", 1]]));
}

#[test]
fn the_removal_guard_protects_every_kind_of_result() {
    for (result, compute) in [
        ("properties = ['score']", SCORES),
        ("relationship = 'NEXT'", NEXT),
        ("community = 'score'", "RETURN id(c) AS node, 1 AS community"),
    ] {
        let shop = Shop::new(result, compute);
        shop.project.write("gdsrun.toml", "max_removed = 0.5");
        let [rows, ..] = shop.run();
        shop.compute(&format!("AND false {compute}"));
        shop.line("run @").exits(1).says("3 of the region's 3 stored results");
        shop.compute(compute);
        assert_eq!(shop.run(), [rows, 0, 0], "{result}");
    }
}

#[test]
fn a_projection_of_nothing_is_empty_and_removes_the_result() {
    let shop = Shop::new(
        "properties = ['score']",
        "AND c.n <> 9 RETURN gds.graph.project($graph, c).nodeCount AS nodes",
    );
    shop.edit_manifest(
        "'compute.cypher' }]",
        "'compute.cypher' }, { file = 'degree.cypher' }]\ngraphs = ['graph']",
    );
    let degree = "CALL gds.degree.stream($graph) YIELD nodeId, score RETURN nodeId AS node, score";
    shop.project.write(shop.fill("queries/@/degree.cypher"), degree);
    assert_eq!(shop.run(), [6, 6, 0]);
    shop.query("MATCH (c:@ {country: 'DE'}) SET c.n = 9");
    let region = &shop.line("run @ --json").exits(0).json()["regions"][0];
    assert_eq!(json!([region["name"], region["status"], region["removed"]]), json!(["DE", "empty", 3]));
}

#[test]
fn in_drawn_regions_each_node_belongs_to_the_first_that_holds_it() {
    let shop = Shop::new("properties = ['place']", "RETURN id(c) AS node, $region AS place");
    shop.edit_manifest("partition = 'country'", "");
    shop.query("MATCH (c:@) SET c.location = point({latitude: 52, longitude: 10.5 + c.n})");
    shop.project.write(
        "gdsrun.toml",
        shop.fill("[tenants.@.regions.boxes]\nwest = [10, 51, 13, 53]\neast = [12, 51, 15, 53]"),
    );
    assert_eq!(shop.run(), [5, 5, 0]);
    assert_eq!(shop.stored("place"), json!(["west", "west", "west", "east", "east", null]));
}

#[test]
fn a_selection_needs_no_position_and_what_it_leaves_out_loses_its_result() {
    let shop = Shop::new("properties = ['score']", &format!("AND id(c) IN $nodes {SCORES}"));
    shop.run();
    shop.edit_manifest("steps =", "select = 'select.cypher'\nsteps =");
    let select = "MATCH (c:@) WHERE {{ in_tenant('c') }} AND {{ in_region('c') }} AND c.n % 3 > 0 RETURN id(c) AS node, c.email AS key";
    shop.project.write(shop.fill("queries/@/select.cypher"), shop.fill(select));
    assert_eq!(shop.run(), [4, 0, 2]);
    assert_eq!(shop.line("regions --job @ --json").exits(0).json()[0]["points"], 2);
}
