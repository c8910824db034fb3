//! The exact keys that users' databases hold. If one of them changed, a run or a load would no longer find what
//! an earlier one has stored.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_ledger_its_regions_and_its_claims() {
    let server = Server::shared();
    let project = Project::new(server);
    server.add("PinnedStop", "pinned", &disc(BERLIN, 20.0, 6));
    let schema = "[schema]\nlabel = 'PinnedStop'\ncluster_label = 'PinnedCluster'\n";
    project.write("gdsrun.toml", schema);
    project.cluster("pinned", &[]);
    let stored = server.query(
        "MATCH (t:GdsrunTenant {tenant: 'pinned'}), (r:GdsrunRegion {owner: t.key})
         RETURN t.key AS ledger, t.scheme AS scheme, r.key AS region",
    );
    let expected = json!({
        "ledger": r#"["cluster","pinned"]"#,
        "scheme": "b25870a7579163ec",
        "region": r#"["cluster","pinned","all"]"#,
    });
    assert_eq!(stored, [expected]);

    // Without tenants, a ledger is found by the results that it claims.
    server.add("PinnedSpot", "any", &disc(BERLIN, 20.0, 6));
    project.write(
        "gdsrun.toml",
        "[schema]\nlabel = 'PinnedSpot'\ncluster_label = 'PinnedGroup'\ntenant = false",
    );
    project.cluster("unpinned", &[]);
    let claims = server.value(
        r#"MATCH (l:GdsrunLease {ledger: '["cluster","unpinned"]'}) WITH l ORDER BY l.key RETURN collect(l.key)"#,
    );
    let expected = [
        r#"{"job":"cluster","result":"PinnedGroup"}"#,
        r#"{"job":"cluster","result":"PinnedSpot.cluster_id"}"#,
    ];
    assert_eq!(claims, json!(expected));
}

#[track_caller]
fn generated_keys(file: impl AsRef<[u8]>) -> serde_json::Value {
    let loader = Loader::of_new_label();
    loader.load(file, "--generate-key uid").exits(0);
    let mut keys = loader.stored("n.uid");
    keys.as_array_mut().unwrap().sort_by_key(ToString::to_string);
    keys
}

#[test]
fn generated_keys_of_text_files() {
    let twice = json!(["f148c098ae00dbce-1", "f148c098ae00dbce-2"]);
    assert_eq!(generated_keys("B,a,c\n2.50,1,\n2.50,1,\n"), twice);
    assert_eq!(generated_keys("{\"B\": 2.50, \"a\": 1, \"c\": null}\n".repeat(2)), twice);
    let nested = r#"{"tags": ["a", 1], "at": {"lat": 1e1}, "is_paid": true, "day": "2026-03-14"}"#;
    assert_eq!(generated_keys(nested), json!(["2154507dd67fef42-1"]));
}

#[test]
fn generated_keys_of_every_parquet_type() {
    assert_eq!(
        generated_keys(include_bytes!("../fixtures/parquet/pyarrow.parquet")),
        json!(["286255f96c15a166-1", "a10160ae529fbb17-1"])
    );
    assert_eq!(
        generated_keys(include_bytes!("../fixtures/parquet/geopandas.parquet")),
        json!(["3e13695c555db9c1-1", "de0b6cc624addf40-1"])
    );
}

#[test]
fn properties_that_are_named_like_typed_headers() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Typed"));
    server.query(&format!("CREATE (:{label} {{`id:ID`: '1', `kg:double`: 2.5}})"));
    project.write("in.csv", "id:ID,kg:double\n1,3.5\n");
    project.line(&format!("load in.csv --label {label} --key id:ID")).exits(0).says("not read as types");
    let stored = server.value(&format!("MATCH (n:{label}) RETURN collect(properties(n))"));
    assert_eq!(stored, json!([{ "id:ID": "1", "kg:double": 3.5 }]));
}
