//! The jobs that `gdsrun run` knows. None knows another.

mod cluster;
mod custom;
mod snap;
mod zones;

use std::sync::{Arc, LazyLock};

pub use self::custom::OTHER_TENANTS_NODES;
use crate::error::{Error, Result};
use crate::project::catalog::{Catalog, Definition};
use crate::project::{Project, Schema, Tenant};
use crate::run::{Job, JobSpec};
use crate::spatial;

/// What a built-in job brings to a project, and the job itself.
type BuiltIn = (Definition, Arc<dyn Job>);

/// A new built-in job is its folder, its queries, and an entry here.
const BUILT_IN: [fn() -> BuiltIn; 3] = [cluster::job, snap::job, zones::job];

/// The job of a command that names none.
pub const USUAL: &str = cluster::NAME;

pub fn catalog() -> &'static Catalog {
    static CATALOG: LazyLock<Catalog> = LazyLock::new(|| Catalog {
        jobs: BUILT_IN.iter().map(|job| job().0).collect(),
        derive: spatial::derive,
    });
    &CATALOG
}

pub fn built_in() -> Vec<Arc<dyn Job>> {
    BUILT_IN.iter().map(|job| job().1).collect()
}

/// A user's job wins over a built-in one of its name, so that a new built-in job breaks no project.
pub fn find(project: &Project, name: &str) -> Result<Arc<dyn Job>> {
    match project.manifest(name)? {
        Some(manifest) => Ok(Arc::new(custom::Custom { name: name.into(), manifest })),
        None => built_in()
            .into_iter()
            .find(|job| job.name() == name)
            .ok_or_else(|| Error::usage(format!("there is no job `{name}`"))),
    }
}

/// Refuses a job that stores a result which another job stores too, since each would erase the other's.
pub fn check_claims(project: &Project, job: &dyn JobSpec, tenant: &Tenant) -> Result<()> {
    let results = |job: &dyn JobSpec| job.results(&job.adapt(tenant.clone()).schema);
    let own = results(job);
    for other in
        project.jobs().filter(|&other| other != job.name()).filter_map(|other| find(project, other).ok())
    {
        let is_contested = |result: &&String| {
            own.contains(result) && !gives_way(project, other.name(), result, &tenant.schema)
        };
        if let Some(result) = results(&*other).iter().find(is_contested) {
            let mut names = [job.name(), other.name()];
            names.sort_unstable();
            return Err(Error::usage(format!(
                "the jobs `{}` and `{}` both store `{result}`",
                names[0], names[1]
            ))
            .hint(
                "each would erase the other's; give one of them another name under [result] in its job.toml",
            ));
        }
    }
    Ok(())
}

/// Whether a built-in job leaves all its results to the user's jobs, and so is at fault only if it is run.
pub fn always_gives_way(project: &Project, job: &dyn JobSpec, schema: &Schema) -> bool {
    job.results(schema).iter().all(|result| gives_way(project, job.name(), result, schema))
}

/// A built-in job leaves a result to the user's jobs, unless it has reserved the name under which it stores it.
fn gives_way(project: &Project, job: &str, result: &str, schema: &Schema) -> bool {
    let Some(definition) = project.catalog.jobs.iter().find(|definition| definition.name == job) else {
        return false;
    };
    let mut reserved = definition.names.iter().filter(|name| definition.rules.reserves(name.key));
    matches!(project.manifest(job), Ok(None)) && !reserved.any(|name| result.ends_with(schema.name(name.key)))
}
