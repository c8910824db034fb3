use serde_json::{Value, json};

use crate::harness::{Project, Server, unique, until};

fn findings(report: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        format!("{} {} {}", finding["code"], finding["label"], finding["count"]).replace('"', "")
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_planted_fault_is_found_and_the_script_fixes_it() {
    let server = Server::alone();
    let project = Project::new(&server);
    project.write("gdsrun.toml", "[schema]\nlabel = 'Drop'\nevent_label = 'Drop'\ncluster_label = 'Zone'");
    server.query(
        "WITH point({latitude: 1, longitude: 2}) AS here
         UNWIND [{id: 1}, {id: 1}, {id: 2}, {id: '2'}, {id: '3'}, {id: 'x'}, {}, {id: 4, tenant_id: null}, {id: 5, tenant_id: 7},
                 {id: 6, location: point({x: 1, y: 2})}, {id: 7, location: point({latitude: 0, longitude: 0})}, {id: 8, location: 'north'},
                 {id: 9, cluster_id: 'all-1'}, {id: 10, location: null}] AS values
         CREATE (n:Drop {tenant_id: 'a', location: here}) SET n += values",
    );
    server.query("MATCH (n:Drop {id: 10}) SET n:Vip CREATE (n)-[:SNAPPED_TO]->(:Loose {code: 1}), (n)-[:SNAPPED_TO]->(:Loose {code: 2})");
    server.query("CREATE (:`Odd;\nName` {text: reduce(text = 'x', i IN range(1, 15) | text + text)})");
    server.query("CREATE INDEX broken FOR (n:`Odd;\nName`) ON (n.text)");
    until(60, || {
        server.value("SHOW INDEXES YIELD name, state WHERE name = 'broken' RETURN state") == "FAILED"
    });
    server.query("RETURN gds.graph.project('gdsrun-260102-030405-12345678-0-0-graph', 1, 2)");
    server.query("CREATE (:GdsrunRegion {state: 'writing', job: 'cluster', tenant: 'a', region: \"o'clock\", state_by: 'gone'})");

    // The audit finds every fault and changes nothing.
    let nodes = server.value("MATCH (n) RETURN count(n)");
    let found = findings(&project.line("audit --json").exits(1).json());
    for fault in [
        "failed-index Odd;\\nName 1",
        "duplicates Drop 1",
        "missing-constraint Drop 1",
        "missing-index Drop 1",
        "unconstrained-label Loose 2",
        "unconstrained-label Odd;\\nName 1",
        "null-tenant Drop 1",
        "null-key Drop 1",
        "mixed-tenant-types Drop 1",
        "mixed-key-types Drop 3",
        "bad-position Drop 3",
        "several-snaps Drop 1",
        "orphan-cluster-id Drop 1",
        "stranded-graph null 1",
        "unfinished-write null 1",
    ] {
        assert!(found.iter().any(|line| line == fault), "no {fault} in {found:#?}");
    }
    assert!(!found.iter().any(|line| line.contains("Vip")));
    assert_eq!(server.value("MATCH (n) RETURN count(n)"), nodes);

    // After `dedupe` and the fix script, a strict audit passes.
    project.line("dedupe --label Drop --key tenant_id --key id --apply").exits(0);
    project.line("audit --fix-script fix.cypher").exits(1).prints("error[missing-constraint]");
    // One label holds `;` and a line break, so it is masked while the script is split into statements.
    let script = project.read("fix.cypher").replace("Odd;\nName", "\0");
    for statement in script.split_terminator(";\n") {
        server.query(&statement.replace('\0', "Odd;\nName"));
    }
    let report = project.line("audit --strict --json").exits(0).json();
    let checks = report["checks"].as_array().unwrap();
    assert!(checks.len() > 10 && checks.iter().all(|check| check["status"] == "passed"), "{report}");
    assert_eq!(server.value("MATCH (n:GdsrunQuarantine:GdsrunWasDrop) RETURN count(n)"), 4);
    assert_eq!(
        server.value("MATCH (n:Drop) WITH n ORDER BY n.id RETURN collect(n.id)"),
        json!([1, 2, 3, 5, 6, 7, 8, 9, 10])
    );
}

#[test]
fn one_label_is_audited_by_the_given_key_and_warnings_fail_only_when_strict() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Client"));
    server.query(&format!("UNWIND range(0, 179) AS i CREATE (:{label} {{email: i % 60}})"));
    let report = project.line(&format!("audit --label {label} --key email --json")).exits(1).json();
    assert_eq!(
        findings(&report),
        [format!("duplicates {label} 60"), format!("missing-constraint {label} 1")]
    );
    assert_eq!(report["findings"][0]["examples"].as_array().unwrap().len(), 50);
    // Without a key there is only a warning, which fails the audit under `--strict`.
    project.line(&format!("audit --label {label}")).exits(0).prints("warning[unconstrained-label]");
    project.line(&format!("audit --label {label} --strict")).exits(1);
    project.line(&format!("audit --label {label}x")).exits(2).says("did you mean");
}

#[test]
fn a_zone_id_without_its_zone_is_a_fault_only_where_the_job_has_drawn_zones() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Zoned"));
    server.query(&format!(
        "CREATE (:Z{label} {{tenant_id: 'a', id: 'all-1', pieces: 1}})
         FOREACH (row IN [['a', 'all-1'], ['a', 'all-2'], ['b', 'mine']] |
           CREATE (:{label} {{tenant_id: row[0], id: row[1], zone_id: row[1]}}))"
    ));
    let orphans = |settings: &str| {
        project.write(
            "gdsrun.toml",
            format!("{settings}\n[schema]\nlabel = '{label}'\nzone_label = 'Z{label}'"),
        );
        let report = project.line(&format!("audit --label {label} --json --fix-script fix.cypher")).json();
        findings(&report).into_iter().filter(|line| line.starts_with("orphan")).collect::<Vec<_>>()
    };
    assert_eq!(orphans(""), [""; 0]);
    assert_eq!(orphans("jobs.zones.count = 2"), [format!("orphan-zone-id {label} 1")]);
    server
        .query(project.read("fix.cypher").split(";\n").find(|fix| fix.contains("REMOVE d.zone_id")).unwrap());
    let left = server.value(&format!("MATCH (d:{label}) WITH d ORDER BY d.id RETURN collect(d.zone_id)"));
    assert_eq!(left, json!(["all-1", "mine"]));
}

#[test]
fn a_page_cache_far_below_the_store_is_a_warning() {
    let server = Server::bare();
    let wide: String = (0..40).map(|at| format!("p{at}: i, ")).collect();
    for _ in 0..30 {
        server.query(&format!("UNWIND range(1, 1000) AS i CREATE ({{{wide}last: i}})"));
    }
    Project::new(&server).line("audit").prints("warning[small-page-cache]");
}
