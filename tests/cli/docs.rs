//! The tutorial's commands work as they are written, and the links in the README and the docs lead somewhere.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::json;

use crate::harness::*;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");

/// The text of each code block that is marked with `language`.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Runs `script` in the project's folder, with the project's server, and with the binary on the `PATH`.
fn shell(project: &Project, script: &str) -> Output {
    let gdsrun = project.command(&[]);
    let mut bash = Command::new("bash");
    for (name, value) in gdsrun.get_envs() {
        match value {
            Some(value) => bash.env(name, value),
            None => bash.env_remove(name),
        };
    }
    let mut folders = vec![Path::new(gdsrun.get_program()).parent().unwrap().to_path_buf()];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    bash.env("PATH", env::join_paths(folders).unwrap()).envs([
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_AUTHOR_NAME", "test"),
        ("GIT_AUTHOR_EMAIL", "test@example.com"),
        ("GIT_COMMITTER_NAME", "test"),
        ("GIT_COMMITTER_EMAIL", "test@example.com"),
    ]);
    Output::of(bash.args(["-e", "-x", "-c", script]).current_dir(project.path("")))
}

/// No other test uses the tutorial's label `Shipment` or its tenant `corner-shop`.
#[test]
fn the_tutorial_leads_from_a_file_to_a_reviewed_and_scheduled_project() {
    let server = Server::shared();
    let project = Project::new(server);
    let commands = blocks(TUTORIAL, "sh").into_iter().filter(|block| !block.starts_with("gdsrun server "));
    let output = shell(&project, &String::from_iter(commands)).exits(0).prints("3 to 2: 2 kept");
    for line in blocks(TUTORIAL, "diff")[0].lines() {
        assert!(output.stdout.contains(line), "the diff lacks {line:?}\n{output}");
    }

    let stored = server.query(
        "MATCH (s:Shipment {tenant_id: 'corner-shop'})
         RETURN s.status AS status, count(s) AS shipments, count(DISTINCT s.cluster_id) AS clusters
         ORDER BY status",
    );
    let expected = [
        json!({ "status": "cancelled", "shipments": 100, "clusters": 0 }),
        json!({ "status": "delivered", "shipments": 200, "clusters": 2 }),
    ];
    assert_eq!(stored, expected, "{output}");
    assert_eq!(server.value("MATCH (c:Cluster {tenant_id: 'corner-shop'}) RETURN count(c)"), 2);

    for (file, text) in [
        ("map.html", "all-1"),
        ("effect.html", " (before)"),
        ("dag.py", "/srv/shipments"),
        ("cronjob.yaml", "name: gdsrun-build"),
    ] {
        assert!(project.read(format!("shipments/{file}")).contains(text), "no {text:?} in {file}");
    }
}

/// The parts of a page that lie outside its code blocks.
fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// What each `[text](target)` on a page leads to.
fn link_targets(page: &str) -> Vec<String> {
    prose(page).split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.to_owned())).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> HashSet<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect::<String>()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

/// Whether the file that `target` names, as seen from `page`, exists and has the heading that it names.
fn leads_somewhere(page: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let file = if file.is_empty() { page.to_path_buf() } else { page.parent().unwrap().join(file) };
    file.exists() && (anchor.is_empty() || anchors(&fs::read_to_string(&file).unwrap()).contains(anchor))
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension() == Some(OsStr::new("md")));
    let mut broken = Vec::new();
    for page in pages.chain([root.join("README.md"), root.join("CHANGELOG.md")]) {
        for target in link_targets(&fs::read_to_string(&page).unwrap()) {
            if !target.contains("://") && !leads_somewhere(&page, &target) {
                broken.push(format!("{}: {target}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "these links are broken:\n  {}", broken.join("\n  "));
}

#[test]
fn a_link_to_a_missing_file_or_heading_is_noticed() {
    let readme = Path::new(env!("CARGO_MANIFEST_DIR")).join("README.md");
    let page = "[a](docs/tutorial.md#4-build-it), [b](docs/none.md) and [c](docs/tutorial.md#none)";
    let found: Vec<_> = link_targets(page).iter().map(|target| leads_somewhere(&readme, target)).collect();
    assert_eq!(found, [true, false, false]);
}
