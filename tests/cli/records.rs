//! Run records, report files, metrics and JSON logs.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn the_newest_runs_are_on_record_with_their_settings_and_figures() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 50.0, 30)));
    project.write("gdsrun.toml", "keep_runs = 2");
    let list = || project.run(&["runs", "--json", "--tenant", &tenant]).exits(0).json()["runs"].take();

    let first = project.cluster(&tenant, &["--set", "radius_m=150"]);
    let record = &list()[0];
    assert_eq!(record["regions"], first["regions"]);
    assert_eq!(json!([record["status"], record["exit_status"], record["written"]]), json!(["done", 0, 30]));
    let id = first["run_id"].as_str().unwrap();
    project.run(&["runs", id]).exits(0).prints("\"radius_m\":150").prints("cypher_hash");

    project.cluster(&tenant, &["--dry-run"]);
    assert_eq!(list().as_array().unwrap().len(), 1);
    project.cluster(&tenant, &[]);
    project.cluster(&tenant, &[]);
    assert_eq!(
        json!(list().as_array().unwrap().iter().map(|run| &run["written"]).collect::<Vec<_>>()),
        json!([0, 0])
    );
    project.run(&["runs", id]).exits(2).says("on record");
}

#[track_caller]
pub fn checked_metrics(project: &Project) -> String {
    let file = std::fs::File::open(project.path("m.prom")).unwrap();
    Output::of(Command::new("promtool").args(["check", "metrics"]).stdin(file)).exits(0);
    project.read("m.prom")
}

#[test]
fn report_metrics_and_logs_are_for_machines_also_after_a_failure() {
    let server = Server::shared();
    let (project, tenant) = (Project::new(server), server.tenant(&disc(BERLIN, 50.0, 30)));
    project
        .write("gdsrun.toml", format!(r#"tenants.{tenant}.regions.boxes."a\"}} 1\n\\" = [13, 52, 14, 53]"#));
    let run = [
        "run",
        "cluster",
        "--tenant",
        &tenant,
        "--report=r.json",
        "--metrics=m.prom",
        "--json",
        "--log-format=json",
    ];

    let output = project.run(&run).exits(0);
    assert_eq!(project.read("r.json"), output.stdout);
    let logs: Vec<_> =
        output.stderr.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert!(logs.iter().any(|line| line["span"]["run_id"] == output.json()["run_id"]), "{output}");
    assert!(checked_metrics(&project).contains(r#"region="a\"} 1\n\\",figure="points"} 30"#));

    let output = project.run(&[&run[..], &["--set=top_k=0"]].concat()).exits(2);
    assert_eq!(project.read("r.json"), output.stdout);
    assert!(
        checked_metrics(&project)
            .contains(&format!("exit_status{{job_name=\"cluster\",tenant=\"{tenant}\",share=\"\"}} 2"))
    );
    project
        .run(&["run", "cluster", "--tenant", &tenant, "--metrics=missing/m.prom"])
        .exits(2)
        .says("cannot write");
}

#[test]
fn a_file_that_cannot_be_written_fails_the_command_and_leaves_no_earlier_success() {
    let project = Project::new(Server::shared());
    project.write("in.csv", "id\n1\n");
    let load = format!("load in.csv --label {} --key id", unique("Row"));
    let both = format!("{load} --report r.json --metrics m.prom");
    project.line(&both).exits(0);
    project.line(&format!("{load} --report missing/r.json --metrics m.prom")).exits(2).says("cannot write");
    assert!(project.read("m.prom").contains("tenant=\"\"} 2\n"));

    // Under this limit a file can be created, but not filled, as on a full disk.
    let without_room = |line: &str| {
        let gdsrun = project.command(&[]);
        let script = format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {line}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script]).arg(gdsrun.get_program()).current_dir(project.path(""));
        Output::of(shell.envs(gdsrun.get_envs().filter_map(|(name, value)| Some((name, value?)))))
    };
    without_room(&both).exits(1).says("cannot write r.json");
    assert!(!project.path("r.json").exists() && !project.path("m.prom").exists());
    without_room(&format!("{load} --json > out.json")).exits(1).says("cannot write to standard output");
}
