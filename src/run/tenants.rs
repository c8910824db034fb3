//! Finds the tenants that a job has work for.

use std::collections::BTreeSet;

use super::connections::Connections;
use super::spec::JobSpec;
use crate::db::tenants::stored_tenants;
use crate::error::Result;
use crate::project::{Project, Tenant};

/// The tenants that a command is about.
#[derive(Clone, Debug)]
pub enum Tenants {
    /// Every tenant that is in gdsrun.toml or has a node.
    All,
    /// The named tenants, each listed once. In a project without tenants, an empty list means its one set of
    /// nodes.
    Named(Vec<String>),
}

impl Tenants {
    /// Resolves the tenants for a job. A shared job gets only one tenant for each database.
    pub async fn of_job(
        &self,
        project: &Project,
        connections: &Connections,
        job: &dyn JobSpec,
    ) -> Result<Vec<Tenant>> {
        let mut tenants = match self {
            Tenants::All if job.abilities().is_shared => {
                let declared = project.declared_tenants().map(|name| project.tenant(Some(name)));
                [project.unnamed_tenant()].into_iter().chain(declared).collect::<Result<_>>()?
            }
            Tenants::All => all(project, connections, job).await?,
            Tenants::Named(names) if names.is_empty() && job.abilities().is_shared => {
                vec![project.unnamed_tenant()?]
            }
            Tenants::Named(names) if names.is_empty() => vec![project.tenant(None)?],
            Tenants::Named(names) => {
                names.iter().map(|name| project.tenant(Some(name))).collect::<Result<_>>()?
            }
        };
        if job.abilities().is_shared {
            let mut databases = BTreeSet::new();
            tenants.retain(|tenant| databases.insert(tenant.database.clone()));
            // Whichever tenant is asked for, the shared nodes get one result, and so one set of settings.
            if let Some(tenant) = tenants.iter_mut().find(|tenant| tenant.database.is_none()) {
                *tenant = project.unnamed_tenant()?;
            }
        }
        Ok(tenants)
    }
}

async fn all(project: &Project, connections: &Connections, job: &dyn JobSpec) -> Result<Vec<Tenant>> {
    let schema = job.adapt(project.unnamed_tenant()?).schema;
    let declared =
        project.declared_tenants().map(|name| project.tenant(Some(name))).collect::<Result<Vec<_>>>()?;
    let mut names = BTreeSet::new();
    match schema.tenant_property() {
        Some(property) => {
            let db = connections.databases.get(None).await?;
            names.extend(stored_tenants(&db, job.label(&schema), property).await?);
        }
        None if declared.is_empty() => return Ok(vec![project.tenant(None)?]),
        None => {}
    }
    // A tenant that is declared with another id is not also a tenant of that id's name.
    for tenant in &declared {
        names.remove(&tenant.id.plain());
    }
    names.extend(declared.into_iter().map(|tenant| tenant.name));
    names.iter().map(|name| project.tenant(Some(name))).collect()
}
