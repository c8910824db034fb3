//! `gdsrun query`, and the keys that `show` adds.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_query_has_the_projects_macros_and_parameters_and_only_reads() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 50.0, 30)));
    project.write("gdsrun.toml", "jobs.cluster.params.least = 27");
    let query =
        |cypher: &str, more: &[&str]| project.run(&[&["query", cypher, "--tenant", &tenant], more].concat());
    let mine = "MATCH (d:{{ label | name }}) WHERE {{ in_tenant('d') }}";
    let last = format!("{mine} AND d.id >= $least RETURN d.id AS id, $note AS note ORDER BY id");
    let found = query(&last, &["--param", "note=it's", "--limit", "2", "--json"]).exits(0).json();
    assert_eq!((&found["total"], &found["rows"][1]), (&json!(3), &json!({ "id": 28, "note": "it's" })));
    query(&last, &["--param", "note=1", "--set", "least=99", "-o", "none.csv"]).exits(0);
    assert_eq!(project.read("none.csv").trim(), r#""id","note""#);

    for (cypher, cause) in [
        (format!("{mine} DETACH DELETE d"), "only reads"),
        (format!("{mine} WITH gds.graph.project('mine', d) AS graph RETURN 1"), "graph's name"),
        (
            "CALL gds.model.drop('mine', false) YIELD modelName RETURN 1".into(),
            "changes what the server holds",
        ),
        ("RETURN $leest".into(), "did you mean `$least`?"),
        ("RETRUN 1".into(), "RETRUN"),
        ("RETURN {{ lable".into(), "syntax"),
    ] {
        query(&cypher, &[]).exits(2).says(cause);
    }
    assert_eq!(server.clusters(&tenant).len(), 30);
    project.run(&["query", "RETURN $tenant"]).exits(2).says("--tenant");
    project.run(&["query", "RETURN 6 * 7 AS answer"]).exits(0).prints("42");
}

#[test]
fn show_puts_keys_beside_node_ids() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&[BERLIN]));
    server.set(&tenant, 0..1, "id", "'parcel-7'");
    let step = "MATCH (d:Delivery {tenant_id: $tenant}) RETURN id(d) AS node, 1 AS score";
    project.job("mine", "steps = [{ file = 'a.cypher' }]", &[("a", step)]);
    let show = |more: &str| project.line(&format!("show mine --tenant {tenant} {more}")).exits(0);
    show("").prints("parcel-7");
    assert_eq!(show("--json").json()["columns"], json!(["node", "score"]));
    assert_eq!(show("--json --keys").json()["rows"][0]["key"], "parcel-7");
}
