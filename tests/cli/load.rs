use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{BERLIN, Output, Project, Server, Signal, disc, signal, start, unique, until};

/// Returns a CSV file in which each key occurs twice, and `n` is the row's number.
fn twice(keys: usize) -> String {
    ["id,n\n".into()]
        .into_iter()
        .chain((0..2 * keys).map(|row| format!("k{},{row}\n", row * 7 % keys)))
        .collect::<String>()
}

#[track_caller]
fn assert_last_rows_won(server: &Server, label: &str, keys: usize) {
    let found = server.value(&format!("MATCH (n:{label}) RETURN [count(n), count(DISTINCT n.id), min(n.n)]"));
    assert_eq!(found, json!([keys, keys, keys]));
}

#[test]
fn a_gzipped_file_loads_once_for_each_key_and_then_clusters() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Delivery"));
    let mut file = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    writeln!(file, "id,lat,lon,weight\n007,1,1,1").unwrap();
    for (number, (latitude, longitude)) in disc(BERLIN, 20.0, 8).into_iter().enumerate() {
        writeln!(file, "00{number},{latitude},{longitude},2.5").unwrap();
    }
    project.write("in.csv.gz", file.finish().unwrap());
    project.write("gdsrun.toml", format!("schema.label = '{label}'"));
    let load = [
        "load",
        "in.csv.gz",
        "--label",
        &label,
        "--key",
        "id",
        "--tenant",
        &label,
        "--point",
        "location=lat,lon",
        "--json",
    ];
    assert_eq!(project.run(&load).exits(0).json()["created"], 8);
    assert_eq!(project.run(&load).exits(0).json()["created"], 0);

    project.cluster(&label, &[]);
    assert_eq!(
        server.value(&format!("MATCH (d:{label} {{id: '007'}}) RETURN [d.weight, d.cluster_id]")),
        json!([2.5, "all-1"])
    );
}

#[test]
fn a_killed_load_resumes_and_the_last_row_wins() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Row"));
    project.write("in.csv", twice(6_000));
    let load = format!("load in.csv --label {label} --key id --batch-size 20 --json");
    let saved = format!("MATCH (c:GdsrunCheckpoint) WHERE c.target STARTS WITH '{label}' RETURN count(c)");
    let child = project.start(&load);
    until(120, || server.value(&saved) == 1);
    signal(&child, Signal::KILL);
    Output::after(child).exits(-9);
    assert!(project.line(&load).exits(0).says("Resuming").json()["skipped"].as_u64().unwrap() > 0);
    assert_last_rows_won(server, &label, 6_000);
    assert_eq!(server.value(&saved), 0);
}

#[test]
fn two_loads_at_once_leave_no_duplicate() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Row"));
    project.write("in.csv", twice(3_000));
    let load = format!("load in.csv --label {label} --key id --batch-size 300 --json");
    let loads = [project.start(&load), project.start(&load)];
    let created = loads.map(|child| Output::after(child).exits(0).json()["created"].as_u64().unwrap());
    assert_eq!(created[0] + created[1], 3_000);
    assert_last_rows_won(server, &label, 3_000);
}

#[test]
fn a_batch_that_is_too_large_for_the_server_is_halved() {
    let server = Server::bare();
    let (project, label) = (Project::new(&server), unique("Row"));
    project.write("in.csv", twice(30_000));
    project
        .line(&format!("load in.csv --label {label} --key id --batch-size 60000 --workers 1"))
        .exits(0)
        .says("short of memory");
    assert_last_rows_won(&server, &label, 30_000);
}

#[test]
fn existing_duplicates_stop_a_load_until_the_printed_command_has_run() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Row"));
    server.query(&format!("CREATE (:{label} {{id: 1}}), (:{label} {{id: 1}})"));
    project.write("in.csv", "id,n\n1,5\n");
    let (load, dedupe) =
        (format!("load in.csv --label {label} --key id"), format!("dedupe --label {label} --key id"));
    project.line(&load).exits(1).says(&dedupe);
    project.line(&format!("{dedupe} --apply")).exits(0);
    project.line(&load).exits(0).prints("0 created, 1 updated");
    assert_eq!(server.value(&format!("MATCH (n:{label}) RETURN collect([n.id, n.n])")), json!([[1, 5]]));
}

#[test]
fn bad_rows_stop_a_load_before_it_writes_unless_they_are_tolerated() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Row"));
    project.write("in.csv", "id,lat,lon\na,1,2\n,1,2\nc,95,2\n=d,1\ne,3,4\n");
    let load = format!("load in.csv --label {label} --key id --point location=lat,lon");
    let count = || server.value(&format!("MATCH (n:{label}) RETURN count(n)"));
    project.line(&load).exits(2).says("line 3").says("--max-rejects");
    project.line(&format!("{load} --max-rejects 2")).exits(2).says("line 5");
    project.line(&format!("{load} --max-rejects 3 --dry-run")).exits(0).prints("3 rejected");
    assert_eq!(count(), 0);
    project.line(&format!("{load} --max-rejects 3 --rejects bad.csv --metrics m.prom")).exits(0);
    assert_eq!(count(), 2);
    let rejects = project.read("bad.csv");
    assert!(rejects.lines().count() == 4 && rejects.contains("\"'=d,1\""), "{rejects}");
    assert!(crate::records::checked_metrics(&project).contains("outcome=\"rejected\"} 3"));
}

#[test]
fn json_lines_from_a_pipe_keep_their_types_and_a_gap_removes_a_property() {
    let server = Server::shared();
    let (project, label) = (Project::new(server), unique("Row"));
    let mut child = start(
        project.command(&["load", "-", "--label", &label, "--key", "a", "--key", "b"]).stdin(Stdio::piped()),
    );
    let lines = r#"{"a": "x", "b": 1, "gone": true, "n": 1}

        {"a": "x", "b": 1, "n": 2.5, "zip": "007", "tags": [1, 2], "more": {"k": 1}, "on": "2024-02-03"}"#;
    child.stdin.take().unwrap().write_all(lines.as_bytes()).unwrap();
    Output::after(child).exits(0);
    assert_eq!(
        server.value(&format!("MATCH (n:{label}) RETURN collect(n {{.*, on: n.on.month}})")),
        json!([{ "a": "x", "b": "1", "n": 2.5, "zip": "007", "tags": [1, 2], "more": "{\"k\": 1}", "on": 2 }])
    );
}
