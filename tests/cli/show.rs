//! Seeing any job's rows: `show`, `run -o`, `export --job`, `sweep` and `plan`.

use serde_json::json;

use crate::harness::*;

const SCORES: &str = "WITH c ORDER BY c.n RETURN id(c) AS node, c.n * 10 AS score";

#[test]
fn show_prints_the_first_rows_and_stores_nothing() {
    let shop = Shop::new("properties = ['score']", SCORES);
    let shown = shop.line("show @ --limit 4 --json").exits(0).json();
    assert_eq!(json!([shown["columns"], shown["total"]]), json!([["node", "region", "score"], 6]));
    assert_eq!(
        json!(shown["rows"].as_array().unwrap().iter().map(|row| &row["score"]).collect::<Vec<_>>()),
        json!([30, 40, 50, 0])
    );
    assert_eq!(shop.stored("score"), json!(vec![(); 6]));
}

#[test]
fn show_stops_at_the_step_that_it_is_given() {
    let shop = Shop::new("properties = ['score']", "RETURN c.email AS email");
    shop.edit_manifest("'compute.cypher' }", "'compute.cypher' }, { file = 'broken.cypher' }");
    shop.project
        .write(shop.fill("queries/@/broken.cypher"), "UNWIND [0] AS n RETURN 1 / n AS node, 1 AS score");
    shop.line("show @ compute --region NL").exits(0).prints("c2").says("3 rows");
    shop.line("show @ computer").exits(2).says("did you mean `compute`?");
    shop.line("show @").exits(1).says("broken.cypher");
}

#[test]
fn show_works_on_a_built_in_jobs_steps() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 20.0, 6)));
    project
        .line(&format!("show cluster --tenant {tenant}"))
        .exits(0)
        .prints("site  community")
        .says("6 rows");
    project.line(&format!("show cluster select --tenant {tenant} -o rows.csv")).exits(0);
    assert_eq!(project.read("rows.csv").lines().count(), 7);
    project.line(&format!("show cluster write --tenant {tenant}")).exits(2).says("stores nothing");
}

#[test]
fn a_wide_or_nested_value_keeps_a_table_narrow_and_reaches_a_file_whole() {
    let shop = Shop::new(
        "properties = ['score']",
        "RETURN id(c) AS node, range(1, 500) AS score, {a: {b: 'x\\ny'}} AS more",
    );
    let table = shop.line("show @").exits(0).stdout;
    assert!(table.lines().count() == 7 && table.lines().all(|line| line.chars().count() < 100), "{table}");
    shop.line("show @ -o rows.jsonl").exits(0);
    let first: serde_json::Value =
        serde_json::from_str(shop.project.read("rows.jsonl").lines().next().unwrap()).unwrap();
    assert_eq!(json!([first["score"][499], first["more"]]), json!([500, { "a": { "b": "x\ny" } }]));
}

#[test]
fn an_export_of_every_kind_equals_what_the_run_saved() {
    for (result, compute, last_line) in [
        ("properties = ['score']", SCORES, r#""c2","NL",20"#),
        (
            "relationship = 'SELF'",
            "RETURN id(c) AS node, id(c) AS other, 0.5 AS weight",
            r#""c2","NL","c2",0.5"#,
        ),
        ("community = 'segment'", "RETURN id(c) AS node, 7 AS community", r#""c2","NL","NL-1""#),
    ] {
        let shop = Shop::new(result, compute);
        shop.line("run @ -o run.csv").exits(0);
        shop.line("export --job @ -o export.csv").exits(0);
        let exported = shop.project.read("export.csv");
        assert_eq!(exported, shop.project.read("run.csv"));
        assert!(
            exported.lines().count() == 7 && exported.lines().any(|line| line == last_line),
            "{exported}"
        );
    }
}

#[test]
fn snaps_links_can_be_saved_and_exported() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Event"));
    server.add(&label, &label, &[BERLIN, offset(BERLIN, 900.0, 0.0)]);
    server.add(&format!("Road{label}"), "any", &[BERLIN]);
    project.write("gdsrun.toml", format!("[schema]\nevent_label = '{label}'\nroad_label = 'Road{label}'"));
    project.line(&format!("run snap --tenant {label} -o run.jsonl")).exits(0);
    project.line(&format!("export --job snap --tenant {label} -o export.jsonl")).exits(0);
    let lines = |file| std::collections::BTreeSet::from_iter(project.read(file).lines().map(String::from));
    assert_eq!(lines("run.jsonl"), lines("export.jsonl"));
    let linked = r#"{"key":0,"region":"all","road_key":0,"metres":0.0,"latitude":52.5,"longitude":13.4}"#;
    assert!(lines("run.jsonl").len() == 2 && lines("run.jsonl").contains(linked), "{:?}", lines("run.jsonl"));
}

#[test]
fn the_report_counts_each_steps_rows() {
    let shop = Shop::new("properties = ['score']", SCORES);
    assert_eq!(shop.line("run @ --json").exits(0).json()["regions"][0]["step_rows"], json!({ "compute": 3 }));
}

#[test]
fn a_sweep_counts_the_rows_that_differ_from_the_first_trials() {
    let shop = Shop::new("properties = ['score']", "AND c.n >= $least RETURN id(c) AS node, 1 AS score");
    shop.edit_manifest("steps =", "settings.least = 0\nsteps =");
    let trials = shop.line("sweep @ --region NL --vary least=0,2 --json").exits(0).json()["trials"].take();
    let figures = |at: usize| ["rows", "differing"].map(|name| trials[at]["regions"][0][name].clone());
    assert_eq!([figures(0), figures(1)], [[3, 0], [1, 2]]);
}

#[test]
fn a_plan_without_an_estimate_says_that_it_does_not_know() {
    let shop = Shop::new("properties = ['score']", SCORES);
    let plan = shop.line("plan @").exits(0).prints("unknown").stdout;
    assert!(!plan.contains("yes") && !plan.contains("0 MB"), "{plan}");
}
