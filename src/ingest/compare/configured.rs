//! Collects what the settings say about the data, for the flags to be compared with.

use crate::error::Result;
use crate::ingest::expected::{self, Expected};
use crate::project::Project;
use crate::project::Schema;
use crate::project::config::TenantId;

/// What gdsrun.toml says about the data.
#[derive(Clone, Debug)]
pub struct Configured {
    /// The project's schema, and those of the tenants that have their own.
    pub(super) schemas: Vec<Schema>,
    /// The names and ids of the tenants that have an entry under `[tenants]`.
    pub(super) tenants: Vec<String>,
}

impl Configured {
    pub fn of(project: &Project) -> Result<Self> {
        let mut configured = Self { schemas: vec![project.schema(None)?], tenants: Vec::new() };
        for (name, tenant) in &project.config.tenants {
            configured.tenants.push(name.clone());
            configured.tenants.extend(tenant.id.as_ref().map(|id| match id {
                TenantId::Integer(number) => number.to_string(),
                TenantId::Text(text) => text.clone(),
            }));
            if tenant.schema.is_some() {
                configured.schemas.push(project.schema(Some(name))?);
            }
        }
        Ok(configured)
    }

    /// Every property that some schema keeps the tenant in.
    pub fn tenant_properties(&self) -> Vec<&str> {
        let mut properties: Vec<_> = self.schemas.iter().filter_map(Schema::tenant_property).collect();
        properties.sort_unstable();
        properties.dedup();
        properties
    }

    /// Whether one of the key's properties holds a tenant.
    pub fn has_tenant_in(&self, key: &[impl AsRef<str>]) -> bool {
        key.iter().any(|part| self.tenant_properties().contains(&part.as_ref()))
    }

    /// What the settings expect of a label, or `None` if no built-in job uses it.
    pub(super) fn expected(&self, label: &str) -> Option<Expected> {
        expected::by_label(&self.schemas).remove(label)
    }
}
