//! `check`, and templates as people save and break them.

use crate::harness::*;

const KNN: &str = "queries/spatial/knn.cypher";
const LOUVAIN: &str = "queries/spatial/louvain.cypher";

#[track_caller]
fn codes(project: &Project, status: i32) -> Vec<String> {
    let report = project.run(&["check", "--json"]).exits(status).json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| found["code"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_mistyped_parameter_gets_file_line_and_suggestion_without_a_database() {
    let project = Project::offline().initialised();
    project.edit(KNN, "$top_k", "$topk");
    for (command, status) in [(&["check"][..], 1), (&["render"], 2), (&["run", "cluster", "--tenant=a"], 2)] {
        project
            .run(command)
            .exits(status)
            .says("knn.cypher:6")
            .says("topK: $topk")
            .says("did you mean `$top_k`?");
    }
}

#[test]
fn each_offline_finding_has_its_code() {
    for (file, old, new, code) in [
        (KNN, "{coord: 'EUCLIDEAN'}", "['coord']", "knn-metric"),
        (KNN, "$top_k", "{{ topk }}", "template"),
        (LOUVAIN, "$graph", "'mine'", "graph-name"),
        (LOUVAIN, "AS community", "AS group", "template"),
        ("queries/spatial/project.cypher", "project($graph", "project('mine'", "template"),
        ("queries/spatial/leiden.cypher", "$seed", "$sead", "template"),
        ("queries/cluster/write.cypher", "{{ in_tenant(\"d\") }}", "true // $tenant", "write-without-tenant"),
    ] {
        let project = Project::offline().initialised();
        project.edit(file, old, new);
        assert_eq!(codes(&project, 1), [code], "{new}");
    }
}

#[test]
fn a_misnamed_override_is_an_error_with_a_hint() {
    for (file, hint) in [
        ("cluster/louvian.cypher", "`louvain.cypher`"),
        ("cluster/select.cql", "`select.cypher`"),
        ("clusters/knn.cypher", "queries/cluster/knn.cypher"),
        ("runner/lock.cypher", "cannot be overridden"),
    ] {
        let project = Project::offline();
        project.write(format!("queries/{file}"), "RETURN 1");
        project.run(&["check"]).exits(1).says(file).says(hint);
    }
}

#[test]
fn comments_strings_includes_and_windows_habits_are_no_findings() {
    let project = Project::offline().initialised();
    project.write("queries/shared/note.cypher", "WITH 'gds.graph.project(\\'x\\'); $nothing' AS note\n");
    project.edit(LOUVAIN, "CALL", "/* $typo; CALL gds.knn.stream('g', {nodeProperties: 'coord'}) */\n{% include 'shared/note.cypher' %}\nCALL");
    project.edit(LOUVAIN, "AS community\n", "AS community;\n");
    for file in [LOUVAIN, "gdsrun.toml"] {
        project.write(file, format!("\u{feff}{}", project.read(file).replace('\n', "\r\n")));
    }
    assert_eq!(codes(&project, 0), [""; 0]);
}

#[test]
fn a_copy_whose_original_has_changed_is_a_warning() {
    let project = Project::offline().initialised();
    project.edit(KNN, "built-in version ", "built-in version 0");
    project.edit(KNN, "$top_k", "$top_k + 1");
    assert_eq!(codes(&project, 0), ["outdated-copy"]);
    project.run(&["check", "--strict"]).exits(1).says("carry your edit over");
}

#[test]
fn runaway_templates_are_refused_with_their_place() {
    for (template, cause) in [
        ("RETURN 1;\nRETURN 2", "second statement"),
        ("{% include 'spatial/louvain.cypher' %}", "includes itself"),
        ("{% include '../gdsrun.toml' %}", "outside the project"),
        ("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "steps"),
    ] {
        let project = Project::offline();
        project.write(LOUVAIN, template);
        project.run(&["check"]).exits(1).says("louvain.cypher:1").says(cause);
    }
}

#[test]
fn the_built_in_steps_pass_against_a_server() {
    let server = Server::shared();
    let project = Project::new(server).initialised();
    project.run(&["check"]).exits(0).prints("against Neo4j").prints("with GDS");
}

#[test]
fn a_server_finds_errors_that_an_offline_check_cannot() {
    let project = Project::new(Server::shared()).initialised();
    for (cypher, place, cause) in [
        (
            "// Mine.\nCALL gds.louvain.stream($graph) YIELD nodeId\nRETURN node AS site, 1 AS community",
            ":3",
            "`node`",
        ),
        (
            "CALL gds.louvain.stream($graph, {\n  maxLevel: 3}) YIELD nodeId\nRETURN nodeId AS site, 1 AS community",
            ":2",
            "maxLevels",
        ),
        (
            "CALL gds.louvain.stream($graph) YIELD nodeId AS site\nRETURN *",
            ":2",
            "`community` is not returned",
        ),
        ("CREATE (n) RETURN 1 AS site, 1 AS community", "", "not a writing step"),
        ("RETURN nope AS site, 1 AS community", ":1", "|        ^^^^\n"),
        ("CYPHER runtime=slotted RETURN nope AS site, 1 AS community", ":1", "`nope`"),
        ("// Mine.\nCYPHER replan=force\nRETURN nope AS site, 1 AS community", ":3", "`nope`"),
    ] {
        project.write(LOUVAIN, cypher);
        project.run(&["check", "--offline"]).exits(0);
        project.run(&["check"]).exits(1).says(&format!("louvain.cypher{place}")).says(cause);
    }
}

#[test]
fn a_missing_index_comes_with_its_statement() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Stop"));
    server.add(&label, "a", &[BERLIN]);
    project.write("gdsrun.toml", format!("schema.label = '{label}'"));
    let about_ours = || {
        let findings = project.run(&["check", "--json"]).exits(0).json()["findings"].take();
        findings.as_array().unwrap().iter().find(|found| found.to_string().contains(&label)).cloned()
    };
    server.query(about_ours().unwrap()["hint"].as_str().unwrap());
    assert_eq!(about_ours(), None);
}

#[test]
fn writing_a_tenants_projection_back_is_no_finding_but_writing_a_whole_labels_is() {
    let project = Project::offline();
    let manifest =
        "graphs = ['graph']\nsteps = [{ file = 'project.cypher' }, { file = 'write.cypher', writes = true }]";
    let projection =
        "MATCH (n:Customer) WHERE {{ in_tenant('n') }} RETURN gds.graph.project($graph, n) AS graph";
    let write =
        "CALL gds.wcc.write($graph, {writeProperty: 'part'}) YIELD componentCount RETURN componentCount";
    project.job("parts", manifest, &[("project", projection), ("write", write)]);
    assert_eq!(codes(&project, 0), [""; 0]);
    project.edit("queries/parts/project.cypher", "{{ in_tenant('n') }}", "true");
    assert_eq!(codes(&project, 1), ["write-without-tenant"]);
}

#[test]
fn a_line_allows_the_finding_that_it_names() {
    let project = Project::offline().initialised();
    project.edit(KNN, "{coord: 'EUCLIDEAN'}", "['coord']");
    project.edit(KNN, "CALL", "// gdsrun: allow(knn-metrik)\nCALL");
    assert_eq!(codes(&project, 1), ["knn-metric", "allow"]);
    project.edit(KNN, "knn-metrik", "graph-name, knn-metric");
    assert_eq!(codes(&project, 0), [""; 0]);
}
