//! Compares a command's flags with what is stored and with the settings, before anything is written.
//!
//! A mismatch that would overwrite, merge or double data is an error. One that is only suspicious is a warning.
//! `profile` reads what a label is like, `spelling` finds names that were probably meant, and the other modules
//! hold the rules of one command each.

pub mod audit;
pub mod dedupe;
pub mod load;
mod profile;
mod spelling;

use std::collections::HashSet;

pub use self::profile::Profile;
use super::expected::{self, Expected};
use super::label::Label;
use crate::error::{Error, Result};
use crate::project::config::TenantId;
use crate::project::{self, Location, Project, Schema, limits};
use crate::text::{self, shown};

/// What gdsrun.toml says about the data.
#[derive(Clone, Debug)]
pub struct Configured {
    /// The project's schema, and those of the tenants that have their own.
    schemas: Vec<Schema>,
    /// The tenants that have an entry, by name and by id.
    tenants: Vec<String>,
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

    fn has_tenant_in(&self, key: &[impl AsRef<str>]) -> bool {
        key.iter().any(|part| self.tenant_properties().contains(&part.as_ref()))
    }

    /// `None` for a label that no job uses.
    fn expected(&self, label: &str) -> Option<Expected> {
        expected::by_label(&self.schemas).remove(label)
    }
}

/// Under `tenant = false`, the flag can only choose a tenant's database or settings.
pub fn warn_of_idle_tenant(tenant: Option<&project::Tenant>) {
    if let Some(tenant) =
        tenant.filter(|tenant| tenant.schema.tenant_property().is_none() && tenant.database.is_none())
    {
        tracing::warn!(
            "--tenant {} tells no nodes apart, since gdsrun.toml has `tenant = false`",
            text::shell_word(&tenant.name)
        );
    }
}

/// Refuses a property that none of the nodes has, and says which of the label, tenant and property is unknown.
pub async fn require_property(label: &Label<'_>, property: &str) -> Result<()> {
    [label.name, property].into_iter().try_for_each(limits::check_name)?;
    if label.has(property).await? {
        return Ok(());
    }
    let hint = if label.db.count(label.name).await? == 0 {
        let labels = profile::labels(label.db).await?;
        format!("no node has that label; {}", text::suggest(label.name, labels.iter().map(String::as_str)))
    } else if let Some(tenant) = &label.tenant
        && !label.has(&tenant.property).await?
    {
        match &crate::db::tenants::stored_tenants(label.db, Some(label.name), &tenant.property).await?[..] {
            [] => format!("no node of that label has a `{}`; leave out --tenant", tenant.property),
            tenants => format!(
                "no node of that label has that tenant; {}",
                text::suggest(&tenant.id.plain(), tenants.iter().map(String::as_str))
            ),
        }
    } else {
        let sample = profile::sample(label.db, label.name).await?;
        text::suggest(property, sample.iter().map(|stored| stored.name.as_str()))
    };
    let whose = if label.tenant.is_some() { " of this tenant" } else { "" };
    Err(Error::usage(format!("no {} node{whose} has the property {}", shown(label.name), shown(property)))
        .hint(hint))
}

/// The parts of a key, each once, however often a flag repeats it.
pub fn distinct(mut key: Vec<String>) -> Vec<String> {
    let mut seen = HashSet::new();
    key.retain(|part| seen.insert(part.clone()));
    key
}

/// A key as messages show it: `(tenant_id, id)`.
fn listed(key: &[impl AsRef<str>]) -> String {
    format!("({})", Vec::from_iter(key.iter().map(AsRef::as_ref)).join(", "))
}

/// Whether `whole` has every property of `part`.
fn covers(whole: &[impl AsRef<str>], part: &[impl AsRef<str>]) -> bool {
    part.iter().all(|wanted| whole.iter().any(|present| present.as_ref() == wanted.as_ref()))
}

/// The order of a key's properties does not matter.
fn is_same_key(one: &[impl AsRef<str>], other: &[impl AsRef<str>]) -> bool {
    covers(one, other) && covers(other, one)
}

fn properties_of(location: &Location) -> Vec<&String> {
    match location {
        Location::Point(name) => vec![name],
        Location::Numbers { latitude, longitude } => vec![latitude, longitude],
    }
}
