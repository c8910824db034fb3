//! Jobs from a job.toml, with the examples in docs/.

use serde_json::json;

use crate::harness::*;

fn with_example(project: Project, job: &str) -> Project {
    for file in std::fs::read_dir(format!("{}/docs/examples/{job}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
        let file = file.unwrap();
        project.write(
            format!("queries/{job}/{}", file.file_name().display()),
            std::fs::read(file.path()).unwrap(),
        );
    }
    project
}

#[test]
fn pagerank_per_region() {
    let server = Server::alone();
    let tenant = server.tenant(&[disc(BERLIN, 50.0, 5), disc((48.1, 11.6), 50.0, 3)].concat());
    let ours = format!("Delivery {{tenant_id: '{tenant}'}}");
    server.query(&format!(
        "MATCH (a:{ours}), (hub:{ours}) WHERE hub.id = 0 AND a <> hub CREATE (a)-[:FOLLOWED_BY]->(hub)"
    ));
    let project = with_example(Project::new(&server), "pagerank");
    project.edit("queries/pagerank/job.toml", "5000", "2");
    let boxes = "north = [13, 52, 14, 53]\nsouth = [11, 48, 12, 49]\nsea = [1, 1, 2, 2]";
    project.write(
        "gdsrun.toml",
        format!("jobs.pagerank.damping = 0.5\n[tenants.{tenant}.regions.boxes]\n{boxes}"),
    );
    project.run(&["check"]).exits(0);

    let run = ["run", "pagerank", "--tenant", &tenant];
    let ranks =
        || server.value(&format!("MATCH (d:{ours}) WITH d ORDER BY d.id RETURN collect(round(d.rank, 3))"));
    project.run(&[&run[..], &["--dry-run"]].concat()).exits(0).prints("relationships");
    project.run(&["sweep", "pagerank", "--tenant", &tenant, "--vary", "damping=0.5,0.9"]).exits(0);
    assert_eq!(ranks(), json!([]));
    let report = project.run(&[&run[..], &["--json"]].concat()).exits(0).json();
    let figures =
        |at: usize| json!(["status", "relationships", "written"].map(|name| &report["regions"][at][name]));
    assert_eq!(
        [0, 1, 2].map(figures),
        [json!(["done", 4, 5]), json!(["done", 0, 3]), json!(["empty", null, null])]
    );
    assert_eq!(ranks(), json!([1.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]));

    project.run(&[&run[..], &["--gds-uri", &server.uri]].concat()).exits(2).says("projects from the store");
    project.run(&["run", "pagerank", "--tenant", "nobody"]).exits(2).says("`nobody`");
    project.run(&[&run[..], &["--set", "damping=7"]].concat()).exits(1).says("rank.cypher");
    project.edit("queries/pagerank/job.toml", "writes = true, ", "");
    project.run(&run).exits(2).says("not a writing step");
    assert_eq!(server.graphs(), [""; 0]);
}

#[test]
fn components_of_a_road_network() {
    let server = Server::shared();
    let (project, label) = (with_example(Project::new(server), "components"), unique("Road"));
    server.query(&format!("UNWIND range(0, 9) AS id CREATE (:{label} {{id: id}})"));
    server.query(&format!(
        "MATCH (a:{label}), (b:{label}) WHERE b.id = a.id + 1 AND NOT b.id IN [6, 9] CREATE (a)-[:ROAD]->(b)"
    ));
    project.write("gdsrun.toml", format!("jobs.components.road_label = '{label}'"));
    project.run(&["check"]).exits(0);
    let report = project.run(&["run", "components", "--json"]).exits(0).json();
    assert_eq!(["components", "largest", "written"].map(|name| &report["regions"][0][name]), [3, 6, 10]);
    assert_eq!(server.value(&format!("MATCH (n:{label}) RETURN count(DISTINCT n.component)")), 3);
}

#[test]
fn a_broken_job_is_named_with_its_place_and_stops_no_other() {
    for (old, new, line, cause) in [
        ("format = 1", "format = 2", 1, "upgrade gdsrun"),
        ("rank.cypher", "rnak.cypher", 7, "`rank.cypher`"),
        ("returns", "return", 7, "`returns`"),
        ("\"project.cypher\"", "\"project.cypher\", writes = true", 7, "follows one that writes"),
        ("\"project.cypher\"", "\"../../x.cypher\"", 6, "not a .cypher file in the job's folder"),
        ("damping", "tenant", 12, "cannot be a parameter"),
    ] {
        let project = with_example(Project::offline(), "pagerank");
        project.edit("queries/pagerank/job.toml", old, new);
        project.run(&["render", "pagerank"]).exits(2).says(&format!("job.toml:{line}")).says(cause);
        project.run(&["render", "cluster"]).exits(0);
    }
    let project = with_example(Project::offline(), "pagerank");
    project.run(&["render", "pagerank", "--set", "dampen=1"]).exits(2).says("`damping`");
    project.run(&["render", "pagerank", "--set", "damping=high"]).exits(2).says("0.85");
}
