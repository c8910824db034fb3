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

use crate::error::{Error, Result};
use crate::project::catalog::{Catalog, Definition};
use crate::project::{Project, Tenant};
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

/// Finds a job by its name.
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
    let others = project.jobs().filter(|&other| other != job.name() && project.uses(other));
    for other in others.filter_map(|other| find(project, other).ok()) {
        if let Some(result) = results(&*other).iter().find(|result| own.contains(result)) {
            let mut names = [job.name(), other.name()];
            names.sort_unstable();
            let [first, second] = names;
            return Err(Error::usage(format!("the jobs `{first}` and `{second}` both store `{result}`")).hint(
                "each would erase the other's; give one of them another name, under [result] in its job.toml or under [schema]",
            ));
        }
    }
    Ok(())
}
