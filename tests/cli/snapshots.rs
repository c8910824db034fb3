//! What users and their scripts see, word for word. After a change that is meant, run
//! `INSTA_UPDATE=always cargo test snapshots` and read the difference in git.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use serde_json::Value;

use crate::harness::*;

const TENANTS: &str = "
[tenants.drawn]
regions.boxes.berlin = [13.3, 52.4, 13.5, 52.6]
jobs.cluster = { neighbours = 'exact', algorithm = 'leiden' }

[tenants.divided]
regions.property = 'city'
schema = { label = 'Stop', cluster_id = 'zone', location = { latitude = 'lat', longitude = 'lon' } }
jobs.snap.resnap = 'changed'
";

#[test]
fn rendered_cypher() {
    let project = Project::offline().with_fixture("pagerank").with_fixture("components");
    project.write("gdsrun.toml", TENANTS);
    for job in ["cluster", "snap", "pagerank", "components"] {
        assert_snapshot!(format!("render_{job}"), project.run(&["render", job]).exits(0).stdout);
    }
}

#[test]
fn help_texts() {
    let project = Project::offline();
    let help = |command: &[&str]| {
        Output::of(project.command(command).arg("--help").env("COLUMNS", "110")).exits(0).stdout
    };
    let mut all = help(&[]);
    let listed =
        all.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands =
        listed.filter(|line| !line.starts_with("   ")).map(|line| line.split_whitespace().next().unwrap());
    for command in commands.filter(|&command| command != "help").map(String::from).collect::<Vec<_>>() {
        // The global options are the same under every command.
        let text = help(&[&command]);
        all += &format!("\n==== {command}\n{}", text.split("Global options:").next().unwrap());
    }
    assert_snapshot!(all);
}

#[test]
fn json_schemas() {
    for subject in ["config", "report"] {
        assert_snapshot!(
            format!("schema_{subject}"),
            Project::offline().run(&["schema", subject]).exits(0).stdout
        );
    }
}

#[test]
fn error_messages() {
    const SETTINGS: &str = "gdsrun.toml";
    const KNN: &str = "queries/cluster/knn.cypher";
    const MANIFEST: &str = "queries/mine/job.toml";
    let mut all = String::new();
    for (file, content, command) in [
        (SETTINGS, "[jobs.cluster]\ntopk = 3", "render"),
        (SETTINGS, "[jobs.cluster]\nradius_m = 0", "render"),
        (SETTINGS, "[jobs.cluster]\nneighbours = 'exakt'", "render"),
        (SETTINGS, "[jobs.clutser]\nradius_m = 1", "render"),
        (SETTINGS, "[jobs.cluster]\nparams.radius_m = 1", "render"),
        (SETTINGS, "[jobs.cluster]\nparams.cutoff = 1", "render"),
        (SETTINGS, "[schema]\nclusterid = 'a'", "render"),
        (SETTINGS, "[schema]\ncluster_id = 7", "render"),
        (SETTINGS, "[schema]\ncluster_id = ''", "render"),
        (SETTINGS, "[schema]\ncluster_id = 'id'", "render"),
        (SETTINGS, "[schema]\nclustered_at = 'cluster_id'", "render"),
        (SETTINGS, "[schema]\nsnap_run_id = 'location'", "render"),
        (SETTINGS, "[schema]\ncluster_label = 'Delivery'", "render"),
        (SETTINGS, "[schema]\ntenant = true", "render"),
        (SETTINGS, "[tenants.a]\nregions = { property = 'a', file = 'b' }", "render"),
        (SETTINGS, "", "run cluster"),
        (SETTINGS, "", "run cluster --tenant a"),
        (SETTINGS, "", "run snap --tenant a -o a.geojson"),
        (SETTINGS, "", "render cluster --set radius=5"),
        (SETTINGS, "", "render cluster --set params.days=5"),
        (KNN, "RETURN $topk AS edges", "render"),
        (KNN, "RETURN 1 AS egdes", "render"),
        (KNN, "RETURN {{ lable | name }} AS edges", "render"),
        (KNN, "RETURN 1 AS edges;\nRETURN 2", "render"),
        (KNN, "CALL gds.graph.project('mine', '*', '*') YIELD nodeCount AS edges", "render"),
        (KNN, "RETURN 1 AS edges", "render cluster --set neighbours=exact"),
        (KNN, "CALL gds.knn.stream($graph, {nodeProperties: 'x'}) YIELD node1 AS edges", "check"),
        ("queries/cluster/knnn.cypher", "RETURN 1", "check"),
        ("queries/runner/job.toml", "format = 1", "render"),
        (MANIFEST, "format = 1\nsteps = []", "render"),
        (MANIFEST, "format = 1\nsteps = [{ file = 'b.cypher' }]", "render"),
        (MANIFEST, "format = 1\nsteps = [{ file = 'a.cypher', batch = 5 }]", "render"),
        (MANIFEST, "format = 1\nsteps = [{ file = 'a.cypher' }]\nsettings.nodes = 1", "render"),
    ] {
        let project = Project::offline();
        project.write(file, content);
        if file == MANIFEST {
            project.write("queries/mine/a.cypher", "RETURN 1 AS a");
        }
        let Output { status, stderr, .. } = project.line(command);
        all += &format!(
            "==== gdsrun {command}, with this {file}:\n{content}\n---- exit status {status}\n{stderr}\n"
        );
    }
    assert_snapshot!(all);
}

/// The path and type of each field. A number's type does not depend on its value.
fn fields(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    match value {
        Value::Object(inner) => {
            inner.iter().for_each(|(key, value)| fields(&format!("{path}.{key}"), value, found))
        }
        Value::Array(items) => items.iter().for_each(|item| fields(&format!("{path}[]"), item, found)),
        Value::Number(_) => drop(found.insert(format!("{path}: number"))),
        Value::String(_) => drop(found.insert(format!("{path}: text"))),
        Value::Bool(_) => drop(found.insert(format!("{path}: boolean"))),
        Value::Null => drop(found.insert(format!("{path}: null"))),
    }
}

#[test]
#[cfg(target_os = "linux")]
fn json_shapes() {
    let server = Server::shared();
    let (project, label) = (Project::new(server).with_fixture("pagerank"), unique("Shape"));
    server.add(&label, &label, &disc(BERLIN, 20.0, 6));
    let names = ["label", "event_label", "road_label"].map(|key| format!("{key} = '{label}'\n")).concat();
    project.write("gdsrun.toml", format!("[schema]\n{names}cluster_label = 'C{label}'"));
    let mut all = String::new();
    for command in [
        "regions",
        "plan cluster",
        "run cluster --dry-run",
        "run cluster",
        "sweep cluster --vary top_k=4",
        "export -o out.csv",
        "run snap",
        "run pagerank",
        "run cluster --set top_k=0",
    ] {
        let mut found = BTreeSet::new();
        fields("", &project.line(&format!("{command} --json --tenant {label}")).json(), &mut found);
        all += &format!("==== {command}\n{}\n\n", Vec::from_iter(found).join("\n"));
    }
    assert_snapshot!(all);
}
