//! Jobs from a job.toml that write by steps of their own.

use serde_json::json;

use crate::harness::*;

#[test]
fn pagerank_per_region() {
    let server = Server::alone();
    let tenant = server.tenant(&[disc(BERLIN, 50.0, 5), disc((48.1, 11.6), 50.0, 3)].concat());
    let ours = format!("Delivery {{tenant_id: '{tenant}'}}");
    server.query(&format!(
        "MATCH (a:{ours}), (hub:{ours}) WHERE hub.id = 0 AND a <> hub CREATE (a)-[:FOLLOWED_BY]->(hub)"
    ));
    let project = Project::new(&server).with_fixture("pagerank");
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
    // A dry run and a sweep write nothing.
    project.run(&[&run[..], &["--dry-run"]].concat()).exits(0).prints("relationships");
    project.run(&["sweep", "pagerank", "--tenant", &tenant, "--vary", "damping=0.5,0.9"]).exits(0);
    assert_eq!(ranks(), json!([]));
    // A run ranks each region by itself.
    let report = project.run(&[&run[..], &["--json"]].concat()).exits(0).json();
    let figures =
        |at: usize| json!(["status", "relationships", "written"].map(|name| &report["regions"][at][name]));
    assert_eq!(
        [0, 1, 2].map(figures),
        [json!(["done", 4, 5]), json!(["done", 0, 3]), json!(["empty", null, null])]
    );
    assert_eq!(ranks(), json!([1.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5]));

    // Runs that are refused or that fail leave no graph behind.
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
    let (project, label) = (Project::new(server).with_fixture("components"), unique("Road"));
    server.query(&format!("UNWIND range(0, 9) AS id CREATE (:{label} {{id: id}})"));
    server.query(&format!(
        "MATCH (a:{label}), (b:{label}) WHERE b.id = a.id + 1 AND NOT b.id IN [6, 9] CREATE (a)-[:ROAD]->(b)"
    ));
    project.write("gdsrun.toml", format!("jobs.components.node_label = '{label}'"));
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
        let project = Project::offline().with_fixture("pagerank");
        project.edit("queries/pagerank/job.toml", old, new);
        project.run(&["render", "pagerank"]).exits(2).says(&format!("job.toml:{line}")).says(cause);
        project.run(&["render", "cluster"]).exits(0);
    }
}

#[test]
fn a_wrong_name_or_type_of_a_jobs_setting_is_refused() {
    let project = Project::offline().with_fixture("pagerank");
    project.run(&["render", "pagerank", "--set", "dampen=1"]).exits(2).says("`damping`");
    project.run(&["render", "pagerank", "--set", "damping=high"]).exits(2).says("0.85");
}

/// Writes a job that marks the nodes of a new label, of which three are in Bonn and three in Jena.
/// The label is also the tenant's name.
fn marking(server: &Server) -> (Project, String) {
    let (project, label) = (Project::new(server), unique("Customer"));
    server.add(&label, &label, &disc(BERLIN, 20.0, 6));
    server.query(&format!("MATCH (n:{label}) SET n.city = ['Bonn', 'Jena'][n.id % 2]"));
    project.write("gdsrun.toml", format!("tenants.{label}.regions.property = 'city'"));
    let select = include_str!("../fixtures/pagerank/select.cypher").replace("{{ label | name }}", &label);
    let write = "MATCH (d) WHERE id(d) IN $nodes AND {{ in_tenant('d') }} SET d.done = true";
    let manifest = "select = 'select.cypher'\nsteps = [{ file = 'write.cypher', writes = true }]";
    project.job("mark", manifest, &[("select", &select), ("write", write)]);
    (project, label)
}

#[test]
fn a_retired_region_that_a_job_cannot_clear_stays_on_record_until_it_is_forced() {
    let server = Server::shared();
    let (project, label) = marking(server);
    let run = format!("run mark --tenant {label}");
    project.line(&run).exits(2).says("has no `label`").says("label = ");
    project.edit("queries/mark/job.toml", "format = 1", &format!("format = 1\nlabel = '{label}'"));
    project.line(&run).exits(0).prints("no guard and no history");
    assert_eq!(server.value(&format!("MATCH (n:{label}) RETURN count(n.done)")), 6);

    // Every run reports the vanished region until one is forced.
    server.query(&format!("MATCH (n:{label} {{city: 'Bonn'}}) REMOVE n.city"));
    for _ in 0..2 {
        project.line(&run).exits(0).says("Bonn: this region is retired");
    }
    project.line(&format!("{run} --region Bonn --force")).exits(0);
    assert!(!project.line(&run).exits(0).stdout.contains("Bonn"));
}

#[test]
fn a_batch_that_reads_a_column_which_the_step_before_lacks_is_refused() {
    let project = Project::offline().with_fixture("pagerank");
    project.write(
        "queries/pagerank/clear.cypher",
        "MATCH (d) WHERE {{ in_tenant('d') }} REMOVE d.rank RETURN count(*) AS n",
    );
    project.edit(
        "queries/pagerank/job.toml",
        "  { file = \"write",
        "  { file = 'clear.cypher', writes = true },\n  { file = \"write",
    );
    for (command, status) in [("check", 1), ("run pagerank --tenant a", 2)] {
        project.line(command).exits(status).says("write.cypher:3").says("clear.cypher does not return it");
    }
}

#[test]
fn a_projection_of_all_tenants_makes_no_link_between_them() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Customer"));
    server.add(&label, &label, &[BERLIN]);
    server.add(&label, "other", &[BERLIN]);
    let steps = "graphs = ['graph']\nsteps = [{ file = 'project.cypher' }, { file = 'similar.cypher' },
                 { file = 'write.cypher', writes = true, batch = 10 }]";
    let manifest = &format!("label = '{label}'\n{steps}");
    let projection = format!(
        "CALL gds.graph.project($graph, '{label}', '*', {{nodeProperties: 'id'}}) YIELD nodeCount RETURN nodeCount"
    );
    let similar =
        "CALL gds.knn.stream($graph, {nodeProperties: 'id'}) YIELD node1, node2 RETURN node1, node2";
    let write = "UNWIND $rows AS row MATCH (a), (b) WHERE id(a) = row.node1 AND id(b) = row.node2 AND {{ in_tenant('a') }}
                 MERGE (a)-[:SIMILAR]->(b)";
    project.job("similar", manifest, &[("project", &projection), ("similar", similar), ("write", write)]);
    let (run, links) =
        (format!("run similar --tenant {label}"), format!("RETURN COUNT {{ (:{label})-->() }}"));
    project.line(&run).exits(2).says("project.cypher projects 1 node of other tenants");
    assert_eq!(server.value(&links), 0);

    project.edit("queries/similar/project.cypher", "CALL", "// gdsrun: allow(other-tenants-nodes)\nCALL");
    project.line(&run).exits(2).says("write.cypher would change a node of another tenant");
    project.edit("queries/similar/write.cypher", "UNWIND", "// gdsrun: allow(other-tenants-nodes)\nUNWIND");
    project.line(&run).exits(0);
    assert_eq!(server.value(&links), 1);
}
