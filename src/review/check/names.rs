//! Finds files in `queries/` that nothing runs, and copies of built-in steps whose original has since
//! changed.

use std::path::Path;

use super::finding::Finding;
use crate::cypher::allowed_codes;
use crate::cypher::templates::RESERVED;
use crate::error::Error;
use crate::output::file;
use crate::project::copies::CopyStatus;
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
        if steps.contains(&name) {
            let source = text::read(&project.queries().join(path), 1 << 20).unwrap_or_default();
            if !allowed_codes(&source).iter().any(|code| code == "outdated-copy") {
                findings.extend(project.copy(&name).ok().and_then(|copy| outdated(&name, &copy)));
            }
        } else if !is_included(&name) {
            findings.extend(unused(path, &name, &steps));
        }
    }
    findings
}

/// Returns a warning if the built-in step has changed since `copy` was made.
fn outdated(name: &str, copy: &CopyStatus) -> Option<Finding> {
    if !copy.outdated {
        return None;
    }
    let hint = if copy.edited {
        "`gdsrun init NEW_FOLDER` writes the new one: carry your edit over to it, and keep its last line"
    } else {
        "you have not edited it: delete it, and `gdsrun init` writes the new one"
    };
    let error = Error::usage(format!("queries/{name}: the built-in step has changed since this was copied"));
    Some(Finding::warning("outdated-copy", error.hint(hint)))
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
