//! Finds what is wrong with a project before a run would, for `gdsrun check`.
//!
//! [`offline`] needs no server. It reports template errors, and what `lint` finds in the Cypher and `names`
//! in the folder `queries/`. The module `online` adds what only a server can tell. Each problem becomes a
//! [`Finding`].

mod finding;
mod learning;
mod lint;
mod names;
mod online;

pub use self::finding::{Finding, Severity};
pub use self::lint::{heed, lint};
pub use self::names::overridden;
pub use self::online::{ServerVersions, online};
use super::cases::{Cases, is_idle};
use crate::build::BuildGraph;
use crate::error::Error;
use crate::project::Project;
use crate::run::step::Step;

/// Runs every check that needs no server. It also adds the user's unused steps to `cases`, so that the online
/// checks cover them.
pub fn offline(project: &Project, cases: &mut Cases) -> Vec<Finding> {
    let mut findings: Vec<_> =
        cases.errors.iter().map(|error| Finding::error("template", error.clone())).collect();
    let for_others =
        |error: &Error| error.clone().within("a tenant that is not in gdsrun.toml cannot run this");
    findings.extend(
        cases.for_other_tenants.iter().map(|error| Finding::warning("other-tenants", for_others(error))),
    );
    // A step that no tenant uses today is checked too, since a `--set` can switch it on.
    let mut seen = std::collections::HashSet::new();
    for case in cases.rendered.iter_mut().filter(|case| seen.insert(case.job.name().to_owned())) {
        let is_taken = |steps: &[Step], name: &str| steps.iter().any(|step| step.declaration.name == name);
        for declaration in case.job.declarations() {
            match declaration.render(project, &case.target) {
                Ok(step) if step.is_users && !is_taken(&case.steps, &declaration.name) => {
                    case.steps.push(step)
                }
                Ok(_) => {}
                Err(_) if is_idle(project, &*case.job) => {}
                Err(error) => findings.push(Finding::error("template", error)),
            }
        }
    }
    for case in &cases.rendered {
        findings.extend(lint(&*case.job, &case.target, &case.steps));
    }
    findings.extend(names::files(project));
    findings.extend(graph(project));
    distinct(findings)
}

/// Checks `[build]` and the sources. The sources' files may be absent, as they are in CI.
fn graph(project: &Project) -> Vec<Finding> {
    let graph = match BuildGraph::of(project) {
        Ok(graph) => graph,
        Err(error) => return vec![Finding::error("build", error)],
    };
    let never_loaded = |name: &String| {
        let error = Error::usage(format!("[build] does not name the source `{name}`, so it is never loaded"));
        Finding::warning("unused-source", project.blame(&["sources", name], error.hint("add it to [build]")))
    };
    project.config.sources.keys().filter(|name| graph.find(name).is_none()).map(never_loaded).collect()
}

/// Removes findings that repeat a message, and sorts errors before warnings.
pub fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(finding.message.clone()));
    findings.sort_by_key(|finding| finding.severity);
    findings
}
