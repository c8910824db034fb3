//! What `build` refuses before anything runs, and how `render` and `schedule` show its graph.
//! These tests need no server.

use crate::harness::*;

const SOURCE: &str = "[sources.rows]\npath = 'rows.csv'\nlabel = 'Delivery'\nkey = ['id']\n";

fn project(settings: &str) -> Project {
    let project = Project::offline();
    project.write("rows.csv", "id\n1\n");
    project.write("gdsrun.toml", settings);
    project
}

#[test]
fn a_wrong_graph_or_source_is_refused_with_its_place() {
    for (settings, place, message) in [
        (
            "[build]\ncluster = ['snap']\nsnap = ['cluster']".to_owned(),
            ":2",
            "`cluster` needs `snap` needs `cluster`",
        ),
        (format!("{SOURCE}[build]\ncluster = ['row']"), ":6", "did you mean `rows`"),
        (format!("{}[build]\nrows = []", SOURCE.replace("rows.csv", "lost.csv")), ":2", "lost.csv"),
        (format!("{}[build]\nrows = []", SOURCE.replace("key = ['id']\n", "")), ":3", "need a `key`"),
        (format!("{SOURCE}type.id = 'txt'\n[build]\nrows = []"), ":5", "text"),
        (format!("{SOURCE}tenant_colum = 'a'"), ":5", "did you mean `tenant_column`"),
        ("[targets.prod]\njobs.cluster.radius = 5".into(), ":2", "did you mean `radius_m`"),
    ] {
        project(&settings)
            .line("build --all-tenants")
            .exits(2)
            .says(&format!("gdsrun.toml{place}"))
            .says(message);
    }
}

#[test]
fn a_wrong_command_is_refused() {
    let project = project("targets.prod.env_file = '.env.prod'\n[build]\ncluster = []\nsnap = []");
    for (arguments, message) in [
        ("clutser+ --all-tenants", "did you mean `cluster`"),
        ("", "--all-tenants"),
        ("--all-tenants --target prd", "did you mean `prod`"),
        ("--all-tenants --target prod", ".env.prod"),
        ("--all-tenants --target prod", "--env-file=/dev/null"),
        ("--all-tenants --set radius=1", "none of the selected jobs"),
        ("--tenant a -o rows.csv", "put {job} in"),
    ] {
        project.line(&format!("build {arguments}")).exits(2).says(message);
    }
}

#[test]
fn a_password_in_the_settings_is_refused_and_not_shown() {
    for url in ["postgres://me:hunter2@db/shop", "postgres://me@db/shop?password=hunter2"] {
        let output = project(&format!("sources.rows = {{ url = '{url}', lable = 'A' }}"))
            .line("render --json")
            .exits(2);
        assert!(!output.says("PGPASSWORD").to_string().contains("hunter2"));
    }
}

#[test]
fn render_shows_the_sources_and_the_graph_and_notices_when_they_change() {
    let project = project(&format!("{SOURCE}[build]\ncluster = ['rows']"));
    project.line("render").exits(0).prints("// sources.rows.path = \"rows.csv\"").prints("// flowchart LR");
    project.line("render --out rendered").exits(0);
    assert!(project.read("rendered/build.md").contains("```mermaid\nflowchart LR"));
    project.edit("gdsrun.toml", "['id']", "['id', 'day']");
    project.line("render --check").exits(1).says("changed: build.md");
}

fn with_graph_and_target() -> Project {
    project(&format!("{SOURCE}[build]\ncluster = ['rows']\n[targets.prod]\nenv_file = '.env.prod'"))
}

#[test]
fn an_airflow_dag_follows_the_graph() {
    let project = with_graph_and_target();
    project
        .line("schedule airflow")
        .exits(0)
        .prints(r#""each": [{"name": "cluster", "id": "cluster", "needs": ["rows"]}]"#);
}

#[test]
fn a_cron_job_builds_in_shards_unless_a_source_follows_a_job() {
    let project = with_graph_and_target();
    let pods = "schedule kubernetes --image=i --target=prod";
    project
        .line(pods)
        .exits(0)
        .prints("\"build\"")
        .prints("--all-tenants")
        .prints("--target=prod")
        .prints("completions: 4");
    project.edit("gdsrun.toml", "cluster = ['rows']", "rows = ['cluster']");
    assert!(!project.line(pods).exits(0).prints("completions: 1").stdout.contains("--shard"));
}
