//! The side of a comparison that comes from the settings.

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
    /// The tenants that have an entry, by name and by id.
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

    /// Every property that holds a tenant, for one tenant or another.
    pub fn tenant_properties(&self) -> Vec<&str> {
        let mut properties = Vec::from_iter(self.schemas.iter().filter_map(Schema::tenant_property));
        properties.sort_unstable();
        properties.dedup();
        properties
    }

    pub(super) fn has_tenant_in(&self, key: &[impl AsRef<str>]) -> bool {
        key.iter().any(|part| self.tenant_properties().contains(&part.as_ref()))
    }

    /// `None` for a label that no job uses.
    pub(super) fn expected(&self, label: &str) -> Option<Expected> {
        expected::by_label(&self.schemas).remove(label)
    }
}
