//! Jobs with several results, on more than one label.

use serde_json::json;

use crate::harness::*;

/// Customers 0 to 2 have bought product `a`, and the others `b`. The job's step returns both with the product's key as
/// their community.
fn with_products(results: &str) -> Shop {
    let both = "MATCH (c)-[:BOUGHT]->(p) UNWIND [c, p] AS n RETURN DISTINCT id(n) AS node, p.id AS community";
    let shop = Shop::new("community = 'group'\ncommunity_label = 'Group@'", both);
    shop.edit_manifest("[result]", &format!("{results}\n[[result]]"));
    shop.query(
        "MATCH (c:@) MERGE (p:Product@ {tenant_id: '@', id: ['a', 'b'][c.n / 3], country: c.country}) CREATE (c)-[:BOUGHT]->(p)",
    );
    shop
}

const SHARED: &str = "[[result]]\nlabel = 'Product@'\ncommunity = 'group'";

#[test]
fn two_labels_share_their_communities_and_each_node_belongs_to_its_own_partition() {
    let shop = with_products(SHARED);
    assert_eq!(shop.run(), [8, 8, 0]);
    assert_eq!(shop.stored("group"), json!(["NL-1", "NL-1", "NL-1", "DE-1", "DE-1", "DE-1"]));
    let products = "MATCH (p:Product@) WITH p ORDER BY p.id RETURN collect(p.group)";
    assert_eq!(shop.value(products), json!(["NL-1", "DE-1"]));
    assert_eq!(shop.value("MATCH (g:Group@) RETURN collect(g.size)"), json!([4, 4]));
    assert_eq!(shop.run(), [8, 0, 0]);
    shop.line("export --job @ --region NL -o rows.csv").exits(0);
    let rows = "key,region,result,group\na,NL,Product@.group,NL-1\nc0,NL,@.group,NL-1\n";
    assert!(
        shop.project.read("rows.csv").replace('"', "").starts_with(&shop.fill(rows)),
        "{}",
        shop.project.read("rows.csv")
    );

    shop.query("MATCH (p:Product@ {id: 'a'}) SET p.country = 'DE'");
    shop.line("run @ --region NL")
        .exits(2)
        .says(&shop.fill("must be a `Product@` or `@` of tenant `@` in the region `NL`"));
    shop.query("MATCH (p:Product@ {id: 'a'})<-[bought]-() DELETE bought");
    shop.line("run @ --region NL").exits(0);
    assert_eq!(shop.value(products), json!(["DE-1"]));
}

#[test]
fn results_of_different_steps_are_tested_and_written_together() {
    let shop = with_products(&format!(
        "{SHARED}\n[[result]]\nstep = 'buyers.cypher'\nlabel = 'Product@'\nproperties = ['buyers']"
    ));
    shop.edit_manifest("steps = [", "steps = [{ file = 'buyers.cypher' }, ");
    let buyers = "MATCH (c:@)-[:BOUGHT]->(p) WHERE id(c) IN $nodes RETURN id(p) AS node, count(c) AS buyers";
    shop.project.write(shop.fill("queries/@/buyers.cypher"), shop.fill(buyers));
    let test = shop.fill("queries/@/tests/few.cypher");
    shop.project.write(&test, shop.fill("UNWIND $rows AS row WITH row WHERE row.result = 'Product@.buyers' AND row.buyers > 2 RETURN row.key"));
    shop.line("run @").exits(1).says("the test `few`");
    let stored = "MATCH (n:@|Product@) RETURN [count(n.group), sum(n.buyers)]";
    assert_eq!(shop.value(stored), json!([0, 0]));
    shop.project.edit(&test, "> 2", "> 3");
    assert_eq!(shop.run(), [10, 10, 0]);
    assert_eq!(shop.value(stored), json!([8, 6]));
}

#[test]
fn a_job_without_a_result_gets_its_tenants_nodes_and_runs_once() {
    let shop = Shop::new("", "");
    shop.project.job(
        &shop.name,
        &shop.fill("label = '@'\nsteps = [{ file = 'count.cypher' }]"),
        &[("count", "RETURN size($nodes) AS found")],
    );
    shop.query("CREATE (:@ {tenant_id: 'other'})");
    let report = shop.line("run @ --json").exits(0).json();
    assert_eq!((report["regions"].as_array().unwrap().len(), &report["regions"][0]["found"]), (1, &json!(6)));
    shop.line("history @").exits(2).says("has no [result], so it has no history");
}

#[test]
fn results_that_do_not_fit_together_are_refused_at_their_place() {
    for (results, words, line) in [
        (
            "properties = ['a']\n[[result]]\nproperties = ['b', 'a']",
            "another of the job's results stores `Delivery.a` too",
            6,
        ),
        ("properties = ['a']\nstep = 'ruws.cypher'", "did you mean `rows.cypher`", 5),
        ("properties = ['sku']\nlabel = 'P'\nkey = 'sku'", "`sku` is the nodes' key", 4),
        ("properties = ['a']\n[[result]]\nlable = 'P'", "did you mean `label`", 6),
        (
            "community = 'a'\ncommunity_label = 'G'\n[[result]]\ncommunity = 'b'\ncommunity_label = 'G'",
            "one `community_label` of its own",
            8,
        ),
    ] {
        let project = Project::offline();
        let rows = "RETURN 1 AS node, 1 AS a, 1 AS b, 1 AS sku, 1 AS community";
        project.job(
            "mine",
            &format!("steps = [{{ file = 'rows.cypher' }}]\n[[result]]\n{results}"),
            &[("rows", rows)],
        );
        project.line("render mine").exits(2).says(words).says(&format!("job.toml:{line}:"));
    }
}
