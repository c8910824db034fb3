//! The jobs that `gdsrun run` knows. None knows another.

pub mod cluster;
mod custom;
mod snap;

use std::sync::Arc;

pub use self::custom::OTHER_TENANTS_NODES;
use crate::error::Result;
use crate::project::Project;
use crate::run::Job;

pub fn built_in() -> Vec<Arc<dyn Job>> {
    vec![Arc::new(cluster::Cluster), Arc::new(snap::Snap)]
}

pub fn find(project: &Project, name: &str) -> Result<Arc<dyn Job>> {
    if let Some(job) = built_in().into_iter().find(|job| job.name() == name) {
        return Ok(job);
    }
    Ok(Arc::new(custom::Custom { name: name.into(), manifest: project.manifest(name)? }))
}
