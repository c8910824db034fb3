//! Whatever a tenant, region, label or property is called, it stays a name.

use serde_json::json;

use crate::harness::*;

const PIECES: [&str; 18] = [
    "'",
    "\"",
    "`",
    "``",
    "\\u0060",
    "\\",
    "/",
    "../",
    " ",
    "}) DETACH DELETE n //",
    "$tenant",
    "{{ x }}",
    "*/",
    ";",
    "東京",
    "é",
    "مصر",
    "\n",
];

#[test]
fn in_cypher_and_in_file_names() {
    let (server, mut random) = (Server::shared(), fastrand::Rng::with_seed(1));
    // Each name holds half of the pieces in the first round and the other half in the second, between random
    // ones.
    for (round, half) in PIECES.chunks(PIECES.len() / 2).enumerate() {
        let [tenant, region, label, key, owner, place, cluster_id, cluster_label] = [(); 8].map(|()| {
            let ends = [(); 4].map(|()| PIECES[random.usize(..PIECES.len())]);
            let pieces = [&ends[..2], half, &ends[2..]].concat().concat();
            if round == 0 { unique(&pieces) } else { unique("n") + &pieces }
        });
        let names = json!({ "label": label, "key": key, "owner": owner, "place": place, "tenant": tenant, "id": cluster_id });
        server.query_with(
            "UNWIND range(1, 6) AS i CREATE (n:$($label))
             SET n[$key] = i, n[$owner] = $tenant, n[$place] = point({latitude: 52.5, longitude: 13.4 + i / 1e4})",
            names.clone(),
        );
        let project = Project::new(server);
        let schema = json!({
            "label": label, "key": key, "tenant": owner, "location": place,
            "cluster_id": cluster_id, "cluster_label": cluster_label,
        });
        let own = json!({ "schema": schema, "regions": { "boxes": { &region: [13, 52, 14, 53] } } });
        project.write("gdsrun.toml", toml::to_string(&json!({ "tenants": { &tenant: own } })).unwrap());
        project.cluster(&tenant, &["--region", &region]);
        let held = "MATCH (n) WHERE $label IN labels(n) RETURN collect(n[$id]) AS ids";
        assert_eq!(server.query_with(held, names)[0]["ids"], json!(vec![format!("{region}-1"); 6]));

        project.run(&["render", "cluster", "--out", "a/b"]).exits(0);
        project.run(&["render", "cluster", "--out", "a/b", "--check"]).exits(0);
        let files =
            walkdir::WalkDir::new(project.path("")).into_iter().flatten().map(|entry| entry.into_path());
        for file in files.filter(|file| file.is_file() && !file.ends_with("gdsrun.toml")) {
            let folder = file.parent().unwrap();
            assert!(folder.ends_with("a/b/cluster") || folder.ends_with("a/b/cluster/tenants"), "{file:?}");
        }
    }
}

#[test]
fn a_value_that_json_has_no_type_for_is_named_by_its_cypher() {
    let (server, label) = (Server::shared(), unique("Odd"));
    let mut literals = [
        "time('08:30:00.250-03:30')",
        "datetime('2026-07-02T03:04:05[Europe/Berlin]')",
        "datetime('1969-12-31T23:59:59.500[America/New_York]')",
        "datetime('+300000-01-02T03:04:05+01:00')",
        "localdatetime('-300000-02-29T03:04:05')",
        "date('+999999999-12-31')",
        "duration('P1Y2M3DT4H5M6.5S')",
        "duration('P-1M2DT-1M-0.25S')",
        "duration('P1D')",
        "duration('PT0S')",
        "point({x: 1.0, y: -2.5})",
        "point({x: 1.0, y: 2.0, z: 3.0})",
        "point({latitude: 52.5, longitude: 13.4, height: 30.0})",
    ];
    server.query(&format!(
        "UNWIND [{}] AS at CREATE (:{label} {{at: at}}), (:{label} {{at: at}})",
        literals.join(", ")
    ));
    let report =
        Project::new(server).line(&format!("dedupe --label {label} --key at --json")).exits(1).json();
    let mut keys: Vec<_> =
        report["largest"].as_array().unwrap().iter().map(|group| group["key"][0].as_str().unwrap()).collect();
    keys.sort_unstable();
    literals.sort_unstable();
    assert_eq!(keys, literals);
}
