//! `export`, `run -o` and `sweep`.

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn an_export_holds_what_a_dry_run_foretold() {
    let server = Server::shared();
    let (tenant, project) = (server.tenant(&town(BERLIN, 1_000)), Project::new(server));
    server.query(&format!("MATCH (d:Delivery {{tenant_id: '{tenant}', id: 1}}) SET d.id = '=1+1'"));
    project.write(
        "gdsrun.toml",
        format!(
            "jobs.cluster.neighbours = 'exact'
             [tenants.{tenant}.regions.boxes]\n'</script>' = [13, 52, 13.4, 53]\neast = [13.4, 52, 14, 53]"
        ),
    );
    project.run(&["export", "--tenant", &tenant, "-o", "none.geojson"]).exits(0).says("no cluster is stored");
    project.cluster(&tenant, &["--dry-run", "-o", "dry.geojson", "-o", "dry.csv"]);
    let report = project.cluster(&tenant, &[]);
    project
        .run(&["export", "--tenant", &tenant, "-o", "out.geojson", "-o", "out.csv", "-o", "out.html"])
        .exits(0);

    // The export has the same outlines and rows as the dry run, and escapes formulas and markup.
    let features = |file: &str| {
        let mut features = serde_json::from_str::<Value>(&project.read(file)).unwrap()["features"]
            .as_array()
            .unwrap()
            .clone();
        features.sort_by_key(|feature| feature["properties"]["id"].to_string());
        features
    };
    let clusters: u64 =
        report["regions"].as_array().unwrap().iter().map(|region| region["clusters"].as_u64().unwrap()).sum();
    assert!(clusters > 2 && features("out.geojson").len() as u64 == clusters);
    assert_eq!(features("out.geojson"), features("dry.geojson"));
    let lines =
        |file: &str| std::collections::BTreeSet::from_iter(project.read(file).lines().map(String::from));
    assert_eq!(lines("out.csv"), lines("dry.csv"));
    assert!(lines("out.csv").len() == 1_001 && project.read("out.csv").contains("\"'=1+1\""));
    assert!(!project.read("out.html").contains("</script>-1"));

    // One region can be exported alone, and an unknown format is refused.
    let east = project
        .run(&["export", "--tenant", &tenant, "--region", "east", "-o", "east.csv", "--json"])
        .exits(0)
        .json();
    assert_eq!(east["clusters"], report["regions"][1]["clusters"]);
    project.run(&["export", "--tenant", &tenant, "-o", "out.xlsx"]).exits(2).says(".geojson");
}

#[test]
fn a_sweep_reads_once_and_writes_nothing() {
    let server = Server::shared();
    let places = [
        disc(BERLIN, 10.0, 6),
        (1..7).map(|step| offset(BERLIN, 900.0, f64::from(step) * 100.0)).collect::<Vec<_>>(),
    ]
    .concat();
    let (tenant, project) = (server.tenant(&places), Project::new(server));
    let sweep = ["sweep", "cluster", "--tenant", &tenant, "--vary"];
    let output =
        project.run(&[&sweep[..], &["radius_m=0.5,50,150", "--json", "--verbose"]].concat()).exits(0);
    assert_eq!(
        output.stderr.lines().filter(|line| line.starts_with("queries/cluster/select.cypher")).count(),
        1,
        "{output}"
    );
    let figures = |trial: &Value| {
        json!([
            trial["values"]["radius_m"],
            trial["regions"][0]["clusters"],
            trial["regions"][0]["unassigned"]
        ])
    };
    let trials: Vec<_> = output.json()["trials"].as_array().unwrap().iter().map(figures).collect();
    assert_eq!(json!(trials), json!([["0.5", 0, 12], ["50", 1, 6], ["150", 2, 0]]));
    assert!(server.clusters(&tenant).iter().all(Option::is_none));

    // Without `--json` the result is a table, and a bad value stops the sweep before it prints anything.
    project.run(&[&sweep[..], &["top_k=4,8"]].concat()).exits(0).prints("largest  unassigned");
    assert!(
        project
            .run(&[&sweep[..], &["radius_m=50,far"]].concat())
            .exits(2)
            .says("radius_m=far")
            .stdout
            .is_empty()
    );
}
