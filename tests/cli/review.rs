//! `render` and `diff`.

use std::fmt::Write;
use std::process::Command;

use serde_json::json;

use crate::harness::*;

fn git(project: &Project, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    Output::of(git.args(arguments).current_dir(project.path(""))).exits(0).stdout
}

fn commit(project: &Project) {
    git(project, &["init"]);
    git(project, &["add", "."]);
    git(project, &["commit", "-m", "Save"]);
}

/// A project with a tenant `tN` for each number N. Its regions are boxes at the latitude N.
fn with_tenants(tenants: &[usize], regions: usize) -> Project {
    let project = Project::offline().initialised();
    let mut settings = project.read("gdsrun.toml");
    for tenant in tenants {
        writeln!(settings, "[tenants.t{tenant}]").unwrap();
        for at in 0..regions {
            writeln!(settings, "regions.boxes.r{at} = [{at}, {tenant}, {at}.5, {tenant}.5]").unwrap();
        }
    }
    project.write("gdsrun.toml", settings);
    project
}

#[test]
fn one_edit_is_one_hunk_with_several_tenants_of_12_regions() {
    let project = with_tenants(&[0, 7, 20, 39], 12);
    project.run(&["render", "--check"]).exits(1).says("`gdsrun render --out rendered`");
    project.run(&["render", "--out", "rendered"]).exits(0);
    commit(&project);
    project.run(&["render", "--check"]).exits(0);
    for (file, old, new, changed) in [
        ("queries/spatial/knn.cypher", "$top_k", "$top_k + 1", "knn.cypher"),
        ("gdsrun.toml", "# min_cluster_size = 5", "min_cluster_size = 9", "defaults.params"),
        ("gdsrun.toml", "[tenants.t7]", "[tenants.t7]\njobs.cluster.radius_m = 50", "tenants/t7.params"),
    ] {
        project.edit(file, old, new);
        project.run(&["render", "--check"]).exits(1).says(changed);
        project.run(&["render", "--out", "rendered"]).exits(0);
        let diff = git(&project, &["diff", "rendered/cluster"]);
        assert_eq!(diff.matches("\n@@ ").count(), 1, "{diff}");
        commit(&project);
    }
}

#[test]
fn rendered_parameters_show_a_tenants_own_values_and_mark_those_from_the_run() {
    let project = with_tenants(&[0, 39], 2);
    project.run(&["render", "--out", "rendered"]).exits(0);
    let own = project.read("rendered/cluster/tenants/t39.params");
    assert!(own.contains(":param lon_scale => 0.77") && own.contains("// geometry: "), "{own}");
    assert!(
        project.read("rendered/cluster/defaults.params").contains("null /* LIST<FLOAT>, from the run */")
    );
}

#[test]
fn render_touches_only_its_own_files() {
    let project = with_tenants(&[0], 1);
    project.run(&["render", "--out", "queries"]).exits(2).says("did not write it");
    project.write("out/mine.cypher", "RETURN 1");
    project.run(&["render", "--out", "out"]).exits(0);
    project.write("gdsrun.toml", "");
    project.run(&["render", "--out", "out", "--check"]).exits(1).says("left over: cluster/tenants/t0.params");
    project.run(&["render", "--out", "out"]).exits(0);
    assert!(
        project.path("out/mine.cypher").exists() && !project.path("out/cluster/tenants/t0.params").exists()
    );
}

#[test]
fn a_diff_needs_a_repository_and_a_commit_that_exists() {
    let project = with_tenants(&[0], 1);
    project.run(&["diff"]).exits(2).says("git repository");
    commit(&project);
    project.run(&["diff", "nowhere"]).exits(2).says("no commit `nowhere`");
}

#[test]
fn a_diff_shows_one_tenants_radius_and_nothing_else() {
    let project = with_tenants(&[0, 1, 2], 2);
    commit(&project);
    project.run(&["diff"]).exits(0).prints("No tenant's");
    project.edit("gdsrun.toml", "[tenants.t1]", "[tenants.t1]\njobs.cluster.radius_m = 120");
    let documented = include_str!("../../docs/reviewing.md").split("```").nth(1).unwrap();
    assert_eq!(project.run(&["diff"]).exits(0).stdout.trim(), documented[4..].trim().replace("acme", "t1"));
}

#[test]
fn a_markdown_diff_fences_backticks_and_names_a_changed_region() {
    let project = with_tenants(&[0, 1, 2], 2);
    commit(&project);
    project.edit("queries/spatial/louvain.cypher", "concurrency: 1})", "concurrency: 1}) // ```");
    project.edit("gdsrun.toml", "r1 = [1, 2,", "r1 = [0.9, 2,");
    (project.run(&["diff", "--markdown"]).exits(0))
        .prints("` cluster, for every tenant `\n\n````diff\n@@")
        .prints("'t2' in 'r1'")
        .prints("+ geometry");
}

#[test]
fn a_long_diff_fits_a_comment_on_github() {
    let project = with_tenants(&[0], 1);
    commit(&project);
    let long = "// One of many lines that were added to this step.\n".repeat(2_000);
    project.edit("queries/spatial/louvain.cypher", "CALL", &format!("{long}CALL"));
    let comment = project.run(&["diff", "--markdown"]).exits(0).prints("```\n…\n\n**Cut to fit").stdout;
    assert!(comment.len() <= 65_536);
}

#[test]
fn a_diff_follows_a_project_in_a_subfolder_and_its_region_file() {
    let project = Project::offline();
    let area = |north: u8| {
        let geometry = json!({ "type": "Polygon", "coordinates": [[[1, 1], [2, 1], [2, north], [1, 1]]] });
        json!({ "type": "Feature", "properties": { "name": "a" }, "geometry": geometry }).to_string()
    };
    project.write("maps/areas.geojson", area(2));
    project.write("jobs/gdsrun.toml", "tenants.acme.regions.file = '../maps/areas.geojson'");
    commit(&project);
    project.write("maps/areas.geojson", area(3));
    project.run(&["diff", "--project", "jobs"]).exits(0).prints("for 'acme'").prints("+ $north = 3");
    assert_eq!(git(&project, &["status", "--short"]), " M maps/areas.geojson\n");
}

#[test]
fn rendered_parameters_are_cypher() {
    let (server, project) = (Server::shared(), Project::offline());
    project.write(
        "gdsrun.toml",
        "jobs.cluster.params = { day = 2026-01-02, text = \"a'\\\\u0027\", map = { 'a b' = [1e-9] } }",
    );
    let cases = project.run(&["render", "cluster", "--json"]).exits(0).json();
    let parameters = cases["cases"][0]["parameters"].as_object().unwrap();
    let all = parameters.values().map(|value| value.as_str().unwrap()).collect::<Vec<_>>().join(", ");
    assert_eq!(server.value(&format!("RETURN size([{all}])")), parameters.len());
    assert_eq!(server.value(&format!("RETURN {}", parameters["text"].as_str().unwrap())), "a'\\u0027");
}
