//! Sources in a nightly build: new parts, freshness, tests, and rows that have left.

use serde_json::{Value, json};

use crate::harness::*;

/// A project with the source `rows`, which loads the folder `lake`, and the source `after`, which needs it.
struct Nightly {
    project: Project,
    label: String,
}

impl Nightly {
    fn new(keys: &str) -> Self {
        let (project, label) = (Project::new(Server::shared()), unique("Row"));
        project.write("after.csv", "id\n1\n");
        project.write(
            "gdsrun.toml",
            format!(
                "[build]\nafter = ['rows']\n[sources.after]\npath = 'after.csv'\nlabel = 'After{label}'\nkey = 'id'
                 [sources.rows]\npath = 'lake'\nlabel = '{label}'\nkey = 'id'\n{keys}"
            ),
        );
        Self { project, label }
    }

    /// Builds, and returns the report of `rows`.
    #[track_caller]
    fn build(&self, flags: &str, status: i32) -> Value {
        let tasks =
            self.project.line(format!("build --json {flags}").trim()).exits(status).json()["tasks"].clone();
        assert_eq!(tasks[1]["status"] == "skipped", status != 0, "{tasks}");
        tasks[0].clone()
    }

    fn value(&self, expression: &str) -> Value {
        Server::shared()
            .value(&format!("MATCH (n:{}) WITH n ORDER BY n.tenant_id, n.id RETURN {expression}", self.label))
    }
}

fn numbered(tenant: &str, ids: std::ops::Range<u32>) -> String {
    ids.fold("id,tenant\n".into(), |text, id| text + &format!("{id},{tenant}\n"))
}

#[test]
fn only_new_parts_are_written_and_the_outcome_is_that_of_loading_all() {
    let nightly = Nightly::new("");
    let night = |part: &str, rows: &str| {
        nightly.project.write(format!("lake/{part}.csv"), format!("id,n\n{rows}"));
        json!([nightly.build("", 0)["rows"], nightly.value("collect(n.n)")])
    };
    assert_eq!(night("1", "a,1\nb,1"), json!([2, [1, 1]]));
    assert_eq!(night("2", "c,2"), json!([1, [1, 1, 2]]));
    assert_eq!(night("1", "a,3\nb,3"), json!([2, [3, 3, 2]]));
    assert_eq!(nightly.build("", 0)["unchanged"], true);
    // Once a key is in two parts, the later one must still win, and the earlier one when the later has lost it.
    assert_eq!(night("3", "a,4"), json!([1, [4, 3, 2]]));
    assert_eq!(night("1", "a,5\nb,5"), json!([4, [4, 5, 2]]));
    assert_eq!(night("3", "d,6"), json!([4, [5, 5, 2, 6]]));
}

#[test]
fn a_feed_that_has_stopped_fails_though_it_is_unchanged() {
    let nightly = Nightly::new("fresh = { column = 'at', within = '36h' }");
    nightly.project.write("lake/1.csv", "id,at\na,2026-03-01T12:00:00Z\nb,2062-03-01T12:00:00Z\n");
    nightly.build("--as-of 2026-03-04", 1);
    assert_eq!(nightly.value("count(n)"), 0);
    nightly.build("--as-of 2026-03-02", 0);
    assert_eq!(nightly.build("--as-of 2026-03-02", 0)["unchanged"], true);
    let stale = nightly.build("--as-of 2026-03-04 --force", 1);
    assert!(stale["error"]["message"].as_str().unwrap().contains("2026-03-01 12:00"), "{stale}");
}

#[test]
fn a_failed_test_writes_no_row_and_a_misspelt_one_cannot_pass() {
    let nightly = Nightly::new("");
    let test = |cypher: &str| nightly.project.write("queries/rows/tests/weight.cypher", cypher);
    nightly.project.write("lake/1.csv", "id,kg\na,1\nb,-1\n");
    test("UNWIND $rows AS row WITH row WHERE row.kg < 0 RETURN row.id AS id");
    assert!(nightly.build("", 1)["error"]["message"].as_str().unwrap().contains("{id: 'b'}"));
    test("UNWIND $rows AS row WITH row WHERE row.gk < 0 RETURN row.id AS id");
    nightly.build("", 2);
    assert_eq!(nightly.value("count(n)"), 0);
    test("// gdsrun: warn\nWITH $figures AS figures WHERE figures.rows < 5 RETURN figures.rows AS rows");
    assert_eq!(nightly.build("", 0)["tests"][0]["status"], "warned");
}

#[test]
fn rows_that_left_are_deleted_for_their_tenant_alone_and_under_the_guard() {
    let nightly = Nightly::new("tenant_column = 'tenant'\ndelete_missing = true");
    let part = |tenant: &str, ids| nightly.project.write(format!("lake/{tenant}.csv"), numbered(tenant, ids));
    let sizes = || {
        nightly.value(
            "[count(CASE n.tenant_id WHEN 'a' THEN 1 END), count(CASE n.tenant_id WHEN 'b' THEN 1 END)]",
        )
    };
    part("a", 0..200);
    part("b", 0..200);
    nightly.build("--all-tenants", 0);
    part("a", 10..200);
    part("b", 20..200);
    assert_eq!(nightly.build("--all-tenants --dry-run", 0)["deleted"], 30);
    assert_eq!(nightly.build("--tenant a", 0)["deleted"], 10);
    assert_eq!(sizes(), json!([190, 200]));

    part("a", 0..205);
    part("b", 0..50);
    nightly.build("--all-tenants", 1);
    assert_eq!(sizes(), json!([190, 200]));
    nightly.build("--all-tenants --force", 0);
    assert_eq!(sizes(), json!([205, 50]));

    part("b", 0..0);
    nightly.build("--all-tenants", 0);
    nightly.build("--tenant b --reload", 1);
    assert_eq!(sizes(), json!([205, 50]));
}

#[test]
fn a_rejected_row_has_not_left() {
    let nightly =
        Nightly::new("tenant = 'a'\ndelete_missing = true\nmax_rejects = 5\ntype = { n = 'integer' }");
    for (rows, left) in
        [("a,1\nb,1\nc,1\nd,1", 4), ("a,1\nb,tbc\nc,1", 3), ("a,1\nb,1,1", 3), ("a,1\nb,1", 2)]
    {
        nightly.project.write("lake/1.csv", format!("id,n\n{rows}"));
        nightly.build("--tenant a", 0);
        assert_eq!(nightly.value("count(n)"), left, "{rows}");
    }
}

#[test]
fn relationships_are_mirrored_and_no_source_deletes_anothers_rows() {
    let nightly = Nightly::new("tenant = 'a'");
    let Nightly { project, label } = &nightly;
    let links = format!(
        "[sources.links]\npath = 'links.csv'\nrelationship = 'NEXT'\nfrom = '{label}.id=a'\nto = '{label}.id=b'\ntenant = 'a'"
    );
    project.edit(
        "gdsrun.toml",
        "[build]",
        &format!("{links}\ndelete_missing = true\n[build]\nlinks = ['rows']"),
    );
    project.write("lake/1.csv", "id\n1\n2\n3\n");
    project.line(&format!("load lake --label {label} --key id --tenant b")).exits(0);
    project.write("links.csv", "a,b\n1,2\n2,3\n");
    project
        .line(&format!("load links.csv --relationship NEXT --from {label}.id=a --to {label}.id=b --tenant b"))
        .exits(0);
    project.line("build --tenant a").exits(0);
    project.write("links.csv", "a,b\n1,2\n");
    project.line("build --tenant a").exits(0).prints("deleted 1");
    assert_eq!(nightly.value("collect(COUNT { (n)-->() })"), json!([1, 0, 0, 1, 1, 0]));

    project.edit(
        "gdsrun.toml",
        "[build]",
        &format!("{}\n[build]", links.replace("sources.links", "sources.more")),
    );
    project.line("build --tenant a").exits(2).says("what the source `more` loads");
}
