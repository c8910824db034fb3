//! The jobs that `gdsrun run` knows. None knows another.

pub mod cluster;

use std::sync::Arc;

use crate::error::Result;
use crate::project::Project;
use crate::run::Job;

pub fn find(project: &Project, name: &str) -> Result<Arc<dyn Job>> {
    project.require_job(name)?;
    Ok(Arc::new(cluster::Cluster))
}
