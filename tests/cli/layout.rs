//! The rules for which file of `src/` may import which. They need no server, and do not apply to test code.

mod sources;

use std::collections::{BTreeMap, BTreeSet};

use self::sources::{Module, Sources};

/// A folder may import only those of later groups, and the files directly in `src/`. `results` comes after `db`, and so
/// is pure.
const ORDER: [&[&str]; 16] = [
    &["cli"],
    &["review"],
    &["build"],
    &["output"],
    &["server"],
    &["ingest"],
    &["jobs"],
    &["spatial"],
    &["run"],
    &["publish"],
    &["store", "history"],
    &["coordination"],
    &["db"],
    &["project"],
    &["results", "formats"],
    &["geo", "cypher"],
];

/// A `mod.rs` counts as importing the files that it declares, so they may take only its re-exports from it.
#[test]
fn no_files_import_each_other_in_a_cycle() {
    let sources = Sources::read();
    let imports: BTreeMap<_, _> =
        sources.modules().map(|module| (module.file.as_str(), sources.files_imported_by(module))).collect();
    let reached: BTreeMap<_, _> = imports.keys().map(|&file| (file, reachable(&imports, file))).collect();
    let mut faults = BTreeSet::new();
    for (file, imported) in &imports {
        let leading_back: Vec<_> = imported.iter().filter(|other| reached[*other].contains(file)).collect();
        if !leading_back.is_empty() {
            faults.insert(format!("{file} imports {leading_back:?}"));
        }
    }
    assert_none("these imports form cycles; move what the files share to a file of its own", faults);
}

#[test]
fn a_folder_imports_only_later_folders() {
    let sources = Sources::read();
    let group = |folder: &str| ORDER.iter().position(|group| group.contains(&folder));
    let mut faults = BTreeSet::new();
    for module in sources.modules() {
        if let Some(folder) = module.folder().filter(|folder| group(folder).is_none()) {
            faults.insert(format!("{} is in `{folder}`, which ORDER does not list", module.file));
        }
        // Every folder may import a file directly in `src/`, so such a file comes after them all.
        let own = module.folder().and_then(group).unwrap_or(ORDER.len());
        for folder in module.other_folders_imported() {
            if group(&folder).is_some_and(|imported| imported <= own) {
                faults.insert(format!("{} imports `{folder}`", module.file));
            }
        }
    }
    assert_none("these imports go against the order of folders", faults);
}

#[test]
fn ingest_imports_neither_the_runner_nor_the_jobs() {
    let sources = Sources::read();
    let mut faults = BTreeSet::new();
    for module in sources.modules().filter(|module| module.folder() == Some("ingest")) {
        for folder in module.other_folders_imported() {
            if ["run", "spatial", "jobs"].contains(&folder.as_str()) {
                faults.insert(format!("{} imports `{folder}`", module.file));
            }
        }
    }
    assert_none("`ingest` must not import `run`, `spatial` or `jobs`", faults);
}

#[test]
fn the_core_names_no_job_and_none_of_a_jobs_settings() {
    let sources = Sources::read();
    let is_core = |module: &&Module| {
        matches!(
            module.folder(),
            Some("run" | "publish" | "store" | "history" | "results" | "coordination" | "project")
        )
    };
    let mut faults = BTreeSet::new();
    for module in sources.modules().filter(is_core) {
        for token in module.names_and_literals() {
            let words: Vec<_> = token.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            let settings = ["cluster_id", "zone_id", "radius_m", "top_k"]
                .into_iter()
                .filter(|name| words.contains(name));
            let jobs =
                ["\"cluster\"", "\"snap\"", "\"zones\""].into_iter().filter(|name| token.contains(name));
            faults.extend(settings.chain(jobs).map(|name| format!("{} has {name}", module.file)));
        }
    }
    assert_none("only a job may know its name and its settings", faults);
}

/// A lease is the only way to write a region. A job gets one only for the steps with `writes = true`.
#[test]
fn no_job_writes_its_own_result() {
    let sources = Sources::read();
    let mut faults = BTreeSet::new();
    for module in
        sources.modules().filter(|module| matches!(module.folder(), Some("jobs" | "spatial" | "store")))
    {
        let has_writing_steps =
            ["jobs/custom/steps.rs", "jobs/custom/work.rs"].iter().any(|file| module.file.ends_with(file));
        for token in module.names_and_literals() {
            if ["Publisher", "Writer", "Batch", "Transaction"].contains(&&*token)
                || token == "Lease" && !has_writing_steps
            {
                faults.insert(format!("{} has {token}", module.file));
            }
        }
    }
    assert_none("a job returns a change set, and only `publish` writes it", faults);
}

/// The files that `start` imports, directly or through others.
fn reachable<'a>(imports: &BTreeMap<&'a str, BTreeSet<&'a str>>, start: &'a str) -> BTreeSet<&'a str> {
    let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(file) = waiting.pop() {
        for &imported in &imports[file] {
            if reached.insert(imported) {
                waiting.push(imported);
            }
        }
    }
    reached
}

#[track_caller]
fn assert_none(rule: &str, faults: BTreeSet<String>) {
    assert!(faults.is_empty(), "{rule}:\n  {}", Vec::from_iter(faults).join("\n  "));
}
