//! Input past a limit exits 2 with its place, and input up to it works. Neither overflows the stack.

use crate::harness::{Output, Project, Server, unique};

const RENDER: &str = "render cluster --tenant a";

fn render_with(jinja: &str) -> Output {
    let project = Project::offline();
    let select = "MATCH (d) RETURN 1 AS node, 1 AS key, 1 AS latitude, 1 AS longitude, 1 AS cluster_id";
    project.write("queries/cluster/select.cypher", format!("// A step.\n{jinja}\n{select}"));
    project.line(RENDER)
}

/// Returns one template for each way to chain operators in Jinja. Each chain is about `links` long.
fn chains(links: usize) -> [String; 7] {
    [
        format!("1{}", "+1".repeat(links)),
        format!("{}true", "not ".repeat(2 * links)),
        format!("{}1", "- ".repeat(2 * links)),
        format!("1{}", "|abs".repeat(links)),
        format!("a{}", ".a".repeat(links)),
        format!("a{}", "()".repeat(links)),
        format!("{}1", "1 if a else ".repeat(links / 2)),
    ]
    .map(|chain| format!("{{% if false %}}{{{{ {chain} }}}}{{% endif %}}"))
}

fn elifs(count: usize) -> String {
    format!("{{% if false %}}{}{{% endif %}}", "{% elif false %}".repeat(count))
}

fn deep_table() -> String {
    format!("{}1{}", format!("{{{}a=", "a.".repeat(70)).repeat(70), "}".repeat(70))
}

#[test]
fn a_template_past_the_limits_is_refused() {
    let brackets = format!("{{{{ {}1{} }}}}", "(".repeat(200), ")".repeat(200));
    for jinja in chains(50_000).into_iter().chain([elifs(30_000), brackets, "{% if true %}".repeat(200)]) {
        render_with(&jinja).exits(2).says("error: queries/cluster/select.cypher:2: ");
    }
}

#[test]
fn a_template_up_to_the_limits_renders() {
    for jinja in chains(2_490).into_iter().chain([elifs(1_000)]) {
        render_with(&jinja).exits(0);
    }
}

#[test]
fn the_deepest_value_that_a_template_can_build_does_no_harm() {
    let wrapped = format!("{}ns.x{}", "[".repeat(60), "]".repeat(60));
    let nest = format!(
        "{{% set ns = namespace(x=1) %}}{{% for i in range(9000) %}}{{% set ns.x = {wrapped} %}}{{% endfor %}}"
    );
    render_with(&nest).exits(2).says("200,000 steps");
}

#[test]
fn a_value_that_holds_itself_is_refused() {
    let cycle =
        "{% set a = namespace() %}{% set b = namespace() %}{% set a.x = [b] %}{% set b.x = a %}{{ a == b }}";
    render_with(cycle).exits(2).says("select.cypher:2: a namespace");
}

#[test]
fn deep_toml_is_refused_in_a_file() {
    let project = Project::offline();
    project.write("queries/mine/job.toml", format!("format = 1\nsettings.x = {}", deep_table()));
    project.line("render mine --tenant a").exits(2).says("job.toml:2: this nests deeper");
    project.write("gdsrun.toml", format!("[jobs.cluster.params]\nx = {}", deep_table()));
    project.line(RENDER).exits(2).says("gdsrun.toml:2: this nests deeper");
}

#[test]
fn deep_toml_is_refused_in_a_flag() {
    Project::offline()
        .line(&format!("{RENDER} --set top_k={}", deep_table()))
        .exits(2)
        .says("--set top_k:1: this nests");
}

#[test]
fn toml_up_to_the_limit_renders() {
    let project = Project::offline();
    let (header, value) = (".a".repeat(60), format!("{}1{}", "{a=".repeat(64), "}".repeat(64)));
    project.write("gdsrun.toml", format!("[jobs.cluster.params{header}]\nx = {value}"));
    project.line(RENDER).exits(0);
}

#[test]
fn a_long_name_in_the_settings_is_refused() {
    let (project, long) = (Project::offline(), "x".repeat(10_000));
    for settings in [
        "schema.label = '@'",
        "tenants.a.schema.location = { latitude = '@', longitude = 'lon' }",
        "[tenants.@]",
        "tenants.a.id = '@'",
        "tenants.a.regions.property = '@'",
        "tenants.a.regions.boxes.@ = [0, 0, 1, 1]",
    ] {
        project.write("gdsrun.toml", settings.replace('@', &long));
        project.line(RENDER).exits(2).says("gdsrun.toml:1: ").says("10,000 characters; the limit is");
    }
}

#[test]
fn a_long_name_in_a_flag_or_a_header_is_refused() {
    let (project, long) = (Project::new(Server::shared()), "x".repeat(10_000));
    project.write("in.csv", "id\n1\n");
    project.write("wide.csv", format!("id,{long}\n1,2\n"));
    for line in [
        "load in.csv --label @ --key id",
        "load in.csv --label Never --key id --tenant @",
        "load wide.csv --label Never --key id",
        "dedupe --label Never --key @",
        "audit --label @",
    ] {
        project.line(&line.replace('@', &long)).exits(2).says("10,000 characters; the limit is");
    }
}

#[test]
fn the_longest_names_load_and_cluster() {
    let project = Project::new(Server::shared());
    let [tenant, region, label, key] =
        [255, 255, 1_000, 1_000].map(|length| unique(&"東".repeat(length - 4)));
    let settings = format!(
        "schema = {{ label = '{label}', key = '{key}' }}\ntenants.'{tenant}'.regions.boxes.'{region}' = [0, 0, 9, 9]"
    );
    project.write("gdsrun.toml", settings);
    project.write(
        "in.csv",
        format!("{key},lat,lon\n{}", (0..6).map(|i| format!("{i},1,1.000{i}\n")).collect::<String>()),
    );
    project
        .line(&format!("load in.csv --label {label} --key {key} --tenant {tenant} --point location=lat,lon"))
        .exits(0);
    assert_eq!(project.cluster(&tenant, &[])["regions"][0]["status"], "done");
}

#[test]
fn deeply_nested_json_is_loaded_as_text() {
    let project = Project::new(Server::shared());
    project.write(
        "in.jsonl",
        format!("{{\"id\": 1, \"deep\": {}{}}}", "[".repeat(200_000), "]".repeat(200_000)),
    );
    project.line("load in.jsonl --label Never --key id --dry-run").exits(0).says("`deep` text");
}
