//! The edits that docs/editing.md describes, with its own snippets.

use crate::harness::*;

const SELECT: &str = "queries/cluster/select.cypher";

fn snippet(heading: &str) -> &'static str {
    let (_, section) = include_str!("../../docs/editing.md").split_once(heading).unwrap();
    section.split_once("```cypher\n").unwrap().1.split_once("```").unwrap().0
}

/// Twelve deliveries on one spot: the even ones on a January morning, the odd ones on a March evening.
fn dated(server: &Server) -> (Project, String) {
    let tenant = server.tenant(&disc(BERLIN, 20.0, 12));
    server.query(&format!(
        "MATCH (d:Delivery {{tenant_id: '{tenant}'}})
         SET d.delivered_at = datetime(['2026-01-10T08:00Z', '2026-03-10T20:00Z'][d.id % 2])"
    ));
    (Project::new(server).initialised(), tenant)
}

#[test]
fn only_the_last_30_days() {
    let server = Server::shared();
    let (project, tenant) = dated(server);
    project.cluster(&tenant, &[]);
    project.edit("gdsrun.toml", "# params = ", "params = ");
    let region = "AND {{ in_region(\"d\") }}\n";
    project.edit(SELECT, region, &format!("{region}{}", snippet("## Only the last")));
    let counted =
        project.run(&["regions", "--tenant", &tenant, "--as-of=2026-03-15", "--json"]).exits(0).json();
    assert_eq!(counted[0]["points"], 6);
    assert_eq!(
        project.cluster(&tenant, &["--as-of=2026-03-15", "--set=days=90"])["regions"][0]["points"],
        12
    );
    project.cluster(&tenant, &["--as-of=2026-03-15"]);
    assert!(
        server.clusters(&tenant).iter().enumerate().all(|(id, cluster)| cluster.is_some() == (id % 2 == 1))
    );
}

#[test]
fn label_propagation_by_editing_one_file() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server).initialised(), server.tenant(&town(BERLIN, 1_000)));
    let communities =
        || project.cluster(&tenant, &["--dry-run"])["regions"][0]["communities"].as_u64().unwrap();
    let by_louvain = communities();
    project.write("queries/spatial/louvain.cypher", snippet("## Another algorithm"));
    assert!(communities() > by_louvain);
}

#[test]
fn a_time_of_day_feature_parts_morning_from_evening() {
    let server = Server::shared();
    let (project, tenant) = dated(server);
    project.edit(SELECT, "AS cluster_id\n", &format!("AS cluster_id\n{}", snippet("## Time of day")));
    let report = project.cluster(&tenant, &[]);
    assert_eq!([&report["regions"][0]["clusters"], &report["regions"][0]["largest"]], [2, 6]);
}

#[test]
fn a_projection_needs_no_hints() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server).initialised(), server.tenant(&town(BERLIN, 1_000)));
    let edges = || project.cluster(&tenant, &["--dry-run"])["regions"][0]["edges"].as_f64().unwrap();
    let with_hints = edges();
    project.edit(
        "queries/spatial/project.cypher",
        "CASE $hints[site] WHEN [] THEN [null] ELSE $hints[site] END",
        "[null]",
    );
    assert!((edges() / with_hints - 1.0).abs() < 0.05);
}

#[test]
fn init_overwrites_nothing() {
    let project = Project::offline();
    project.write(".gitignore", "mine\n");
    project.write(SELECT, "mine");
    project.run(&["init"]).exits(0).prints("kept    .gitignore").says("does not list .env");
    assert_eq!([project.read(".gitignore"), project.read(SELECT)], ["mine\n", "mine"]);
}

#[test]
fn init_writes_a_gitignore_and_the_schema_of_the_settings() {
    let project = Project::offline().initialised();
    assert_eq!(project.read(".gitignore"), ".env\n.env.*\n");
    assert_eq!(project.read("gdsrun.schema.json"), project.run(&["schema", "config"]).exits(0).stdout);
}

#[test]
fn the_examples_that_init_writes_are_valid() {
    let project = Project::offline().initialised();
    let uncommented = |line: &str| match line.strip_prefix("# ") {
        Some(example) if example.contains(" = ") || example.starts_with('[') => format!("{example}\n"),
        _ => format!("{line}\n"),
    };
    project.write("gdsrun.toml", project.read("gdsrun.toml").lines().map(uncommented).collect::<String>());
    let geometry = r#"{"type": "Polygon", "coordinates": [[[1, 1], [2, 1], [2, 2], [1, 1]]]}"#;
    project.write(
        "boroughs.geojson",
        format!(
            r#"{{"type": "Feature", "properties": {{"BoroName": "Manhattan"}}, "geometry": {geometry}}}"#
        ),
    );
    project.run(&["check", "--strict"]).exits(0);
    project.run(&["render", "cluster", "--tenant=acme"]).exits(0).prints(":param radius_m => 60.0;");
}

#[test]
fn the_schema_of_the_report_lists_its_fields() {
    let project = Project::offline();
    let report = project.run(&["schema", "report", "--json"]).exits(0).json();
    assert!(["schema_version", "regions"].iter().all(|field| report["properties"][field].is_object()));
}

#[test]
fn completions_know_the_flags() {
    let project = Project::offline();
    project.run(&["completions", "bash"]).exits(0).prints("--dry-run");
}
