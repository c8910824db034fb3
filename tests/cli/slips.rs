//! Mistakes in settings, flags and edited Cypher that must not pass for a right result.

use serde_json::json;

use crate::harness::*;

fn small(server: &Server) -> (Project, String) {
    (Project::new(server), server.tenant(&disc(BERLIN, 20.0, 6)))
}

/// Creates six nodes with a new label, which is also their tenant's name. `more` is added to `[schema]`.
fn own_label(server: &Server, more: &str) -> (Project, String) {
    let (project, label) = (Project::new(server), unique("Stop"));
    server.add(&label, &label, &disc(BERLIN, 20.0, 6));
    project.write("gdsrun.toml", format!("[schema]\nlabel = '{label}'\ncluster_label = 'C{label}'\n{more}"));
    (project, label)
}

#[test]
fn a_selection_of_other_tenants_nodes_is_refused_before_anything_is_stored() {
    let server = Server::shared();
    let (project, label) = own_label(server, "");
    server.add(&label, "other", &disc(BERLIN, 20.0, 7));
    project.edit_select("{{ in_tenant(\"d\") }}", "true");
    project
        .line(&format!("run cluster --tenant {label}"))
        .exits(2)
        .says("7 nodes of other tenants, such as 'other'");
    assert_eq!(server.value(&format!("MATCH (c:C{label}) RETURN count(c)")), 0);
}

#[test]
fn a_selection_of_other_regions_nodes_is_refused() {
    let server = Server::shared();
    let (project, tenant) = small(server);
    server.set(&tenant, 0..6, "city", "d.id % 2");
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.property = 'city'"));
    project.edit_select("{{ in_region(\"d\") }}", "true");
    project.line(&format!("run cluster --tenant {tenant}")).exits(2).says("3 nodes of other regions");
}

#[test]
fn a_selection_that_misreads_the_stored_ids_replaces_no_cluster() {
    let server = Server::shared();
    let (project, tenant) = small(server);
    project.cluster(&tenant, &[]);
    project.edit_select("d.{{ cluster_id | name }}", "null");
    project.line(&format!("run cluster --tenant {tenant}")).exits(2).says("every id would be replaced");
    assert_eq!(server.clusters(&tenant)[0].as_deref(), Some("all-1"));
}

#[test]
fn a_key_that_no_write_can_match_fails_the_run() {
    let server = Server::shared();
    let (project, tenant) = small(server);
    for (key, status, cause) in
        [("{uuid: d.id}", 2, "arrives as a map"), ("toString(d.id)", 1, "matches none")]
    {
        project.edit_select("d.{{ key | name }}", key);
        project.line(&format!("run cluster --tenant {tenant}")).exits(status).says(cause);
    }
}

#[test]
fn a_toml_date_is_a_date_in_every_layer_and_under_set() {
    let server = Server::shared();
    let (project, tenant) = small(server);
    server.set(&tenant, 0..6, "day", "date('2026-03-01') + duration({days: d.id})");
    project.select_only("d.day > $since");
    let points = |more: &[&str]| {
        project.cluster(&tenant, &[&["--dry-run", "--set=neighbours=exact"], more].concat())["regions"][0]["points"].take()
    };
    for layer in [String::new(), format!("tenants.{tenant}."), format!("tenants.{tenant}.region.all.")] {
        project.write("gdsrun.toml", format!("{layer}jobs.cluster.params.since = 2026-03-01"));
        assert_eq!(points(&[]), 5, "{layer}");
    }
    assert_eq!(points(&["--set", "since=2026-03-04"]), 2);
    project.line(&format!("run cluster --tenant {tenant} --set since=yesterday")).exits(2).says("2026-03-01");
}

#[test]
fn a_date_in_a_job_toml_is_a_date() {
    let project = Project::offline();
    project.job(
        "mine",
        "steps = [{ file = 'a.cypher' }]\nsettings.since = 2026-03-01",
        &[("a", "RETURN $since AS a")],
    );
    project.line("render mine").exits(0).prints("since => date('2026-03-01')");
    project.line("render mine --set since=2026-03-02").exits(0).prints("since => date('2026-03-02')");
}

#[test]
fn check_names_labels_and_properties_that_the_database_has_never_seen() {
    let server = Server::shared();
    let (project, label) = own_label(server, "cluster_id = 'not_written_yet'");
    let unknown = || {
        let findings = project.line("check --json").exits(0).json()["findings"].take();
        let unknown = findings.as_array().unwrap().iter().filter(|found| found["code"] == "unknown-name");
        json!(unknown.map(|found| [&found["message"], &found["hint"]]).collect::<Vec<_>>())
    };
    project.select_only(&format!("d.locaton IS NULL AND NOT d:{label}x"));
    let place = "queries/cluster/select.cypher:6: the database has never seen the";
    let or = "if it is yet to come, add the line `// gdsrun: allow(unknown-name)`";
    let mut expected = vec![
        [format!("{place} label `{label}x`"), format!("did you mean `{label}`? {or}")],
        [format!("{place} property `locaton`"), format!("did you mean `location`? {or}")],
    ];
    let found = unknown();
    if found[0][1] != expected[0][1] {
        expected.reverse();
    }
    assert_eq!(found, json!(expected));
    project.edit("queries/cluster/select.cypher", "MATCH", "// gdsrun: allow(unknown-name)\nMATCH");
    assert_eq!(unknown(), json!([]));
}

#[test]
fn a_position_or_tenant_property_that_no_node_has_stops_a_write() {
    let server = Server::shared();
    for (schema, meant) in [("location = 'locaton'", "`location`"), ("tenant = 'tenantid'", "`tenant_id`")] {
        let (project, label) = own_label(server, schema);
        project.write("gdsrun.toml", format!("{}\n[tenants.{label}]", project.read("gdsrun.toml")));
        project
            .line(&format!("run cluster --tenant {label}"))
            .exits(2)
            .says(&format!("did you mean {meant}?"));
        project.line(&format!("regions --tenant {label}")).exits(0).says(meant);
        project.line("check --strict").exits(1).says(meant);
    }
}

#[test]
fn a_key_that_no_node_has_is_a_warning() {
    let (project, label) = own_label(Server::shared(), "key = 'order_no'");
    project.line(&format!("run cluster --tenant {label}")).exits(0).says("has the property `order_no`");
}

#[test]
fn a_region_property_that_has_vanished_altogether_retires_no_region() {
    let server = Server::shared();
    let (project, tenant) = small(server);
    server.set(&tenant, 0..6, "city", "'A'");
    project.write("gdsrun.toml", format!("tenants.{tenant}.regions.property = 'city'"));
    project.cluster(&tenant, &[]);
    server.set(&tenant, 0..6, "city", "null");
    project.line(&format!("run cluster --tenant {tenant}")).exits(2).says("has the property `city`");
    server.assert_sizes_are_right(&tenant);
}

#[test]
fn settings_under_which_a_run_would_not_know_the_stored_clusters_are_refused() {
    let server = Server::shared();
    let (project, label) = own_label(server, "");
    project.cluster(&label, &[]);
    let settings = project.read("gdsrun.toml");
    for (more, cause) in
        [("cluster_id = 'zone'", "was last run with results in"), ("tenant = false", "belong to tenants")]
    {
        project.write("gdsrun.toml", format!("{settings}{more}"));
        project.line(&format!("run cluster --tenant {label}")).exits(2).says(cause);
    }
}

#[test]
fn a_flag_without_effect_gets_a_word() {
    let server = Server::shared();
    let (project, tenant) = small(server);
    let plan = format!("plan cluster --tenant {tenant}");
    for (flags, word) in [
        ("--set neighbours=exact --set sample_rate=0.5", "--set sample_rate=0.5 has no effect"),
        ("--set top_k=3 --set top_k=4", "--set top_k=3 has no effect"),
    ] {
        project.line(&format!("{plan} {flags}")).exits(0).says(word);
    }
    let output = project.line(&format!("{plan} --set sample_rate=0.5 --set detail=2 --set top_k=8")).exits(0);
    assert!(!output.stderr.contains("no effect"), "{output}");
}

#[test]
fn an_export_leaves_out_what_the_last_run_did_not_select() {
    let server = Server::shared();
    let places = [disc(BERLIN, 20.0, 12), vec![offset(BERLIN, 900.0, 0.0)]].concat();
    let (project, tenant) = (Project::new(server), server.tenant(&places));
    server.set(&tenant, 0..13, "at", "datetime('2020-01-01') + duration({days: d.id})");
    project.write("gdsrun.toml", "jobs.cluster.params.days = 30");
    project.select_only("d.at > $now - duration({days: $days})");
    project.cluster(&tenant, &["--as-of=2020-01-14", "--set=days=8", "-o", "run.csv"]);
    project.line(&format!("export --tenant {tenant} -o export.csv")).exits(0);
    let lines = |file| std::collections::BTreeSet::from_iter(project.read(file).lines().map(String::from));
    assert_eq!(lines("export.csv"), lines("run.csv"));
    assert_eq!(lines("export.csv").len(), 1 + 7);
}
