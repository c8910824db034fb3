//! Finds files in `queries/` that nothing runs, and edited copies of built-in steps whose original has since
//! changed.

use std::path::Path;

use itertools::Itertools;

use super::finding::Finding;
use crate::cypher::templates::{RESERVED, SHARED, original};
use crate::cypher::{allowed_codes, stamp};
use crate::error::Error;
use crate::output::file;
use crate::project::{Project, manifest};
use crate::run::test_declarations;
use crate::{jobs, text};

/// Checks every file in `queries/`, except those of jobs that cannot be opened.
pub fn files(project: &Project) -> Vec<Finding> {
    let (mut steps, mut broken) = (Vec::new(), Vec::new());
    for name in project.jobs() {
        match jobs::find(project, name) {
            Ok(job) => {
                let all = [job.declarations(), test_declarations(project, &*job)].concat();
                steps.extend(all.iter().map(|step| step.path(name)));
            }
            Err(_) => broken.push(name),
        }
    }
    let originals: Vec<_> = steps.iter().filter_map(|step| original(step)).collect();
    steps.extend(originals.iter().map(|original| original.name.to_owned()));
    let steps: Vec<_> = steps.into_iter().unique().collect();
    let paths = file::all_below(&project.queries());
    let sources = paths.iter().filter_map(|path| text::read(&project.queries().join(path), 1 << 20).ok());
    let sources = Vec::from_iter(sources);
    let is_included = |name: &str| {
        sources
            .iter()
            .any(|source| source.contains(&format!("\"{name}\"")) || source.contains(&format!("'{name}'")))
    };
    let mut findings = Vec::new();
    for path in paths.iter().filter(|path| !broken.iter().any(|job| path.starts_with(job))) {
        let name = path.to_string_lossy().into_owned();
        let source = text::read(&project.queries().join(path), 1 << 20).unwrap_or_default();
        // An unedited copy holds nothing of the user's, and what runs is the present built-in step.
        if stamp::is_unedited(&source) {
            continue;
        }
        if steps.contains(&name) {
            let is_allowed = allowed_codes(&source).iter().any(|code| code == "outdated-copy");
            if !is_allowed && project.copy(&name).is_ok_and(|copy| copy.outdated) {
                findings.push(outdated(&name));
            }
        } else if !is_included(&name) {
            findings.extend(unused(path, &name, &steps));
        }
    }
    findings.extend(overridden(project));
    findings
}

/// Warns of each edited step in the shared folder that no job runs, because each has an edit of its own.
pub fn overridden(project: &Project) -> Vec<Finding> {
    let jobs: Vec<_> = jobs::built_in().into_iter().filter(|job| project.uses(job.name())).collect();
    let is_edited =
        |name: &String| original(name).is_some() && project.copy(name).is_ok_and(|copy| copy.edited);
    let mut findings = Vec::new();
    for file in file::all_below(&project.queries().join(SHARED)) {
        let shared = format!("{SHARED}/{}", file.display());
        let steps =
            jobs.iter().flat_map(|job| job.declarations().into_iter().map(|step| step.path(job.name())));
        let own: Vec<_> =
            steps.filter(|step| original(step).is_some_and(|step| step.name == shared)).collect();
        if is_edited(&shared) && !own.is_empty() && own.iter().all(is_edited) {
            let own = own.iter().join(" and queries/");
            let error =
                Error::usage(format!("your edit of queries/{shared} never runs, because of queries/{own}"))
                    .hint("a job's own edit wins; move the edit there, or delete the job's own file");
            findings.push(Finding::warning("unused-file", error));
        }
    }
    findings
}

fn outdated(name: &str) -> Finding {
    let error = Error::usage(format!("queries/{name}: the built-in step has changed since this was copied"))
        .hint(
            "`gdsrun init NEW_FOLDER` writes the new one: carry your edit over to it, and keep its last line",
        );
    Finding::warning("outdated-copy", error)
}

/// Returns an error for a file that is no step but looks meant as one. Backups and notes are ignored.
fn unused(path: &Path, name: &str, steps: &[String]) -> Option<Finding> {
    let stem = |path: &Path| Some(path.file_name()?.to_str()?.split('.').next()?.to_lowercase());
    let is_leftover = ["~", ".bak", ".orig", ".swp", ".md"].iter().any(|end| name.ends_with(end));
    let namesakes = steps.iter().filter(|step| stem(Path::new(step)) == stem(path)).map(String::as_str);
    let namesakes = Vec::from_iter(namesakes);
    let is_cypher =
        [".cypher", ".cql", ".cyp"].iter().any(|extension| name.to_lowercase().contains(extension));
    if is_leftover || !is_cypher && namesakes.is_empty() {
        return None;
    }
    let siblings = steps.iter().map(Path::new).filter(|step| step.parent() == path.parent());
    let siblings: Vec<_> = siblings.filter_map(|step| step.file_name()?.to_str()).collect();
    let meant = text::nearest(name, namesakes.iter().copied()).or(namesakes.first().copied());
    let hint = match meant {
        _ if RESERVED.iter().any(|folder| path.starts_with(folder)) => {
            "the runner's own Cypher cannot be overridden".into()
        }
        _ if !siblings.is_empty() => text::suggest(&path.file_name()?.to_string_lossy(), siblings),
        Some(step) => format!("did you mean queries/{step}? A job of your own needs a {}", manifest::FILE),
        None => format!("list it in a {}, include it from a step, or delete it", manifest::FILE),
    };
    Some(Finding::error(
        "unused-file",
        Error::usage(format!("queries/{name} is no step, so it never runs")).hint(hint),
    ))
}
