//! The checks of `--tenant` and of property names that several commands share.

use super::profile;
use crate::error::{Error, Result};
use crate::ingest::label::Label;
use crate::project::{self, limits};
use crate::text::{self, shown};

/// Warns if `--tenant` has no effect on which nodes are used. Under `tenant = false`, the flag can only
/// choose a tenant's database or settings.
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
    limits::check_name(label.name)?;
    limits::check_name(property)?;
    if label.has(property).await? {
        return Ok(());
    }
    let hint = if label.db.count(label.name).await? == 0 {
        let labels = profile::labels(label.db).await?;
        format!("no node has that label; {}", text::suggest(label.name, labels.iter().map(String::as_str)))
    } else if let Some(tenant) = &label.tenant
        && !label.has(&tenant.property).await?
    {
        match &crate::db::tenants::stored_tenants(label.db, label.name, &tenant.property).await?[..] {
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
