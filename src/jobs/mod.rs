//! The jobs that `gdsrun run` can run, and how one is found by its name.
//!
//! `cluster`, `snap` and `zones` are built in, and `custom` runs a job that a user describes in a job.toml.
//! Each implements the traits of `crate::run`, and none imports another. This file lists them, and makes sure
//! that no two jobs store the same result.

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

/// A built-in job's definition (its settings, schema names and audit checks), and the job itself.
type BuiltIn = (Definition, Arc<dyn Job>);

/// Every built-in job. A new one needs its folder, its queries, and an entry here.
const BUILT_IN: [fn() -> BuiltIn; 3] = [cluster::job, snap::job, zones::job];

/// The job that a command uses when it is not given one.
pub const DEFAULT_JOB: &str = cluster::NAME;

/// The definitions of the built-in jobs. A project needs them to read its settings.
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

/// Finds a job by its name. A user's job wins over a built-in one of the same name, so that a new built-in
/// job breaks no project.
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

/// Whether a built-in job leaves all its results to the user's jobs. A clash with such a job is an error only
/// when that job itself is run.
pub fn always_gives_way(project: &Project, job: &dyn JobSpec, schema: &Schema) -> bool {
    job.results(schema).iter().all(|result| gives_way(project, job.name(), result, schema))
}

/// Whether `job` lets a user's job store `result` too. Only a built-in job does, and only if it has not
/// reserved the schema name under which it stores that result.
fn gives_way(project: &Project, job: &str, result: &str, schema: &Schema) -> bool {
    let Some(definition) = project.catalog.jobs.iter().find(|definition| definition.name == job) else {
        return false;
    };
    let mut reserved = definition.names.iter().filter(|name| definition.rules.reserves(name.key));
    matches!(project.manifest(job), Ok(None)) && !reserved.any(|name| result.ends_with(schema.name(name.key)))
}
