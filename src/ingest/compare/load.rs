//! Checks that a load uses the same labels, types, tenants, keys and properties as the stored data. With
//! other names it would double or overwrite what it is meant to update.

use itertools::Itertools;

use super::configured::Configured;
use super::keys::{covers, is_same_key, listed};
use super::profile::{self, Profile};
use super::spelling::Misspelling;
use crate::cypher::Value;
use crate::db::Db;
use crate::db::indexes::Wanted;
use crate::db::tenants::stored_tenants;
use crate::error::{Error, Result};
use crate::ingest::expected;
use crate::ingest::label::{Label, TenantFilter};
use crate::project::Location;
use crate::text::{self, shell_word, shown};

/// What a load of nodes is asked to do, together with the profile of the label that it writes to.
struct NodeLoad<'a> {
    label: &'a Label<'a>,
    /// The whole key, with the tenant's property.
    key: &'a [&'a str],
    configured: &'a Configured,
    profile: &'a Profile,
}

/// Checks the label, tenant and key of a load of nodes, and returns the label's profile. `key` includes the
/// tenant's property.
pub async fn nodes(label: &Label<'_>, key: &[&str], configured: &Configured) -> Result<Profile> {
    let profile = Profile::read(label.db, label.name, configured).await?;
    let load = NodeLoad { label, key, configured, profile: &profile };
    if profile.nodes == 0 && profile.constraints.is_empty() {
        load.check_new_label().await?;
    }
    // Whether the label has nodes that rows of this load could be meant to update.
    let mut has_nodes = profile.nodes > 0;
    match &label.tenant {
        Some(tenant) => {
            load.check_label_has_tenants(tenant).await?;
            has_nodes = has_nodes && label.has(&tenant.property).await?;
            if !has_nodes {
                load.check_new_tenant(tenant).await?;
            }
        }
        None => check_tenant_is_named(&profile, key, configured, "name its column with --tenant-column")?,
    }
    load.check_constraints(has_nodes)?;
    if has_nodes {
        load.check_nodes_have_key().await?;
    }
    load.warn_of_other_schema_key();
    Ok(profile)
}

/// Refuses a key without a tenant where tenants may share a key. `otherwise` ends the hint, and says how to
/// name a tenant for each row.
pub fn check_tenant_is_named(
    profile: &Profile,
    key: &[&str],
    configured: &Configured,
    otherwise: &str,
) -> Result<()> {
    let Some(tenant) = &profile.tenant else { return Ok(()) };
    // Where the key is unique across tenants, the load looks up whose node each row names.
    if configured.has_tenant_in(key) || profile.is_global(key, tenant) {
        return Ok(());
    }
    let label = shown(&profile.label);
    let key_text = listed(key);
    Err(Error::usage(format!(
        "{label} has tenants in `{tenant}`, so {key_text} alone could name another tenant's node"
    ))
    .hint(format!("add --tenant NAME; for a file of several tenants with a column `{tenant}`, {otherwise}")))
}

impl NodeLoad<'_> {
    /// The statement that creates a uniqueness constraint on the load's key, for use in hints.
    fn constraint(&self) -> Result<String> {
        Ok(Wanted::unique(self.label.name, self.key).statement()?.text().into())
    }

    /// Refuses a new label that differs from a stored one only in case, and warns of other likely
    /// misspellings.
    async fn check_new_label(&self) -> Result<()> {
        let name = shown(self.label.name);
        let stored = profile::labels(self.label.db).await?;
        let in_schema = expected::by_label(&self.configured.schemas);
        match Misspelling::find(self.label.name, &stored) {
            Some(Misspelling::Case(meant)) if !in_schema.contains_key(self.label.name) => {
                return Err(Error::usage(format!(
                    "the label is stored as {}, so {name} would double its nodes",
                    shown(meant)
                ))
                .hint(format!(
                    "write --label {}; if you do want both labels, first run `{}`",
                    shell_word(meant),
                    self.constraint()?
                )));
            }
            Some(misspelling) => {
                tracing::warn!("{name} is a new label; did you mean {}?", shown(misspelling.meant()))
            }
            None => {
                if let Some(misspelling) = Misspelling::find(self.label.name, in_schema.keys()) {
                    tracing::warn!("{name} is a new label, and jobs look for {}", shown(misspelling.meant()));
                }
            }
        }
        Ok(())
    }

    /// Refuses `--tenant` for a label whose nodes have no tenants, and warns if only some have none.
    async fn check_label_has_tenants(&self, tenant: &TenantFilter) -> Result<()> {
        let name = shown(self.label.name);
        let properties = self.configured.tenant_properties();
        if !self.profile.has_nodes_without(&properties) {
            return Ok(());
        }
        for property in properties {
            if Label::whole(self.label.db, self.label.name).has(property).await? {
                tracing::warn!("some {name} nodes have no `{}`, so no row will update them", tenant.property);
                return Ok(());
            }
        }
        Err(Error::usage(format!("{name} is stored without tenants, so --tenant would double its nodes")).hint(format!(
            "leave out --tenant, or first set `{}` on the stored nodes; if they have their tenant in another \
             property, name it as `tenant` under [schema] in gdsrun.toml",
            tenant.property
        )))
    }

    /// Refuses a new tenant that differs from a stored one only in case, and warns of other likely
    /// misspellings. Listing the tenants reads the label's tenant index, which only a tenant's first load has
    /// to do.
    async fn check_new_tenant(&self, tenant: &TenantFilter) -> Result<()> {
        let Label { db, name: label, .. } = self.label;
        let name = tenant.id.plain();
        check_is_writable(&tenant.property, &Label::whole(db, label).sample(&tenant.property, 1).await?)?;
        if self.configured.tenants.contains(&name) {
            return Ok(());
        }
        let stored = stored_tenants(db, label, &tenant.property).await?;
        match Misspelling::find(&name, stored.iter().chain(&self.configured.tenants)) {
            Some(Misspelling::Case(meant)) if stored.iter().any(|stored| stored == meant) => {
                let (stored, given) = (shown(meant), shown(&name));
                Err(Error::usage(format!(
                    "the tenant is stored as {stored}, so {given} would double its nodes"
                ))
                .hint(format!(
                    "write --tenant {}; if it is another tenant, add the line [tenants.{}] to gdsrun.toml",
                    shell_word(meant),
                    toml::Value::from(name)
                )))
            }
            Some(misspelling) => {
                tracing::warn!(
                    "{} is a new tenant; did you mean {}?",
                    shown(&name),
                    shown(misspelling.meant())
                );
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// Refuses a key that differs from the keys of the label's constraints. `has_nodes` says whether there
    /// are nodes that the load could be meant to update.
    fn check_constraints(&self, has_nodes: bool) -> Result<()> {
        let Self { profile, key, configured, .. } = self;
        let tenants = configured.tenant_properties();
        let without_tenant: Vec<_> = key.iter().copied().filter(|part| !tenants.contains(part)).collect();
        if profile.is_constrained_by(key) || profile.is_constrained_by(&without_tenant) {
            return Ok(());
        }
        // A tenant's entry may give it a key of its own, which its first load brings to the label.
        let is_declared = |tenant: &TenantFilter| configured.tenants.contains(&tenant.id.plain());
        if !has_nodes
            && self.label.tenant.as_ref().is_some_and(is_declared)
            && self.is_schema_key() == Some(true)
        {
            return Ok(());
        }
        let in_use = if profile.nodes > 0 { profile.constraints.first() } else { None };
        let Some(stored) = profile.longer_key(key).or(in_use) else { return Ok(()) };
        let is_given =
            |part: &&String| self.label.tenant.as_ref().is_some_and(|tenant| tenant.property == **part);
        let mut flags =
            stored.iter().filter(|part| !is_given(part)).map(|part| format!("--key {}", shell_word(part)));
        Err(Error::usage(format!(
            "{} is keyed by {}, so a load by {} could merge or double its nodes",
            shown(self.label.name),
            listed(stored),
            listed(key)
        ))
        .hint(format!(
            "pass {}, with --rename COLUMN=PROPERTY if the file calls it otherwise\n      \
             if {} identifies the nodes too, first run `{}`",
            flags.join(" "),
            listed(key),
            self.constraint()?
        )))
    }

    /// Refuses a key with a property that no stored node has. It only warns if a constraint has that very
    /// key.
    async fn check_nodes_have_key(&self) -> Result<()> {
        for part in self.key {
            if self.label.has(part).await? {
                continue;
            }
            let problem = format!(
                "the stored {} nodes have no {}, so every row would make a new one",
                shown(self.label.name),
                shown(part)
            );
            if self.profile.is_constrained_by(self.key) {
                tracing::warn!("{problem}");
                continue;
            }
            let stored = text::suggest(part, self.profile.sample.iter().map(|stored| stored.name.as_str()));
            return Err(Error::usage(problem).hint(format!(
                "name their key with --key, and --rename COLUMN=PROPERTY if the file calls it otherwise: {stored}\n      \
                 if the rows are all new, first run `{}`",
                self.constraint()?
            )));
        }
        Ok(())
    }

    /// Whether the load's key is one that the settings expect, or `None` if no built-in job uses the label.
    fn is_schema_key(&self) -> Option<bool> {
        Some(self.configured.expected(self.label.name)?.keys.iter().any(|key| is_same_key(key, self.key)))
    }

    /// Whether the load's key is `shared_key` with the project's only tenant. No other tenant then loads a
    /// second copy of the shared nodes.
    fn only_adds_the_sole_tenant(&self, shared_key: &[String]) -> bool {
        let Some(tenant) = &self.label.tenant else { return false };
        let rest: Vec<_> = self.key.iter().copied().filter(|&part| part != tenant.property).collect();
        self.configured.tenants == [tenant.id.plain()] && is_same_key(shared_key, &rest)
    }

    fn warn_of_other_schema_key(&self) {
        if let Some(expected) = self.configured.expected(self.label.name)
            && let Some(key) = expected.keys.first()
            && self.is_schema_key() == Some(false)
            && !self.only_adds_the_sole_tenant(key)
        {
            tracing::warn!(
                "jobs know a {} by {}, and this load by {}; check --key and --tenant, or [schema] in gdsrun.toml",
                shown(self.label.name),
                listed(key),
                listed(self.key)
            );
        }
    }
}

/// Checks the properties that a load of nodes sets against the stored ones. `points` are those that it sets
/// to positions, and `others` are the rest.
pub async fn properties(
    nodes: &Label<'_>,
    profile: &Profile,
    points: &[&str],
    others: &[&str],
    configured: &Configured,
) -> Result<()> {
    let label = shown(&profile.label);
    let stored_points = profile.sample.iter().filter(|stored| stored.points == stored.nodes);
    let stored_points: Vec<_> = stored_points.map(|stored| &stored.name).collect();
    if let Some(name) = others.iter().find(|name| stored_points.iter().any(|stored| stored == *name)) {
        let [point, skip] = [format!("{name}=COLUMN"), format!("{name}=")].map(|flag| shell_word(&flag));
        return Err(Error::usage(format!(
            "{label} has points in {}, which this load would overwrite with other values",
            shown(name)
        ))
        .hint(format!(
            "pass --point {point} to read a column as a position, or --rename {skip} to leave it out"
        )));
    }
    for name in points.iter().chain(others) {
        if let Some(Misspelling::Case(meant)) =
            Misspelling::find(name, profile.sample.iter().map(|stored| &stored.name))
        {
            let problem = format!(
                "{label} has the property {}, so {} would be a second one",
                shown(meant),
                shown(name)
            );
            if points.contains(name) {
                return Err(Error::usage(problem).hint(format!("write --point {}=…", shell_word(meant))));
            }
            // The sample may be another tenant's, whose files spell the name in their own way.
            if nodes.has(meant).await? && !nodes.has(name).await? {
                let rename = shell_word(&format!("{name}={meant}"));
                return Err(Error::usage(problem).hint(format!(
                    "pass --rename {rename} to update it, or rename the column to a name that differs in more than its case"
                )));
            }
        }
    }

    let Some(point) = points.first() else { return Ok(()) };
    if let Some(stored) = stored_points.first()
        && !stored_points.iter().any(|stored| points.contains(&stored.as_str()))
    {
        tracing::warn!(
            "{label} has its positions in {}, which --point {point}=… leaves as they are",
            shown(stored)
        );
    }
    let wanted = configured.expected(&profile.label).map(|expected| expected.locations).unwrap_or_default();
    let is_set = |location: &Location| match location {
        Location::Point(name) => points.contains(&name.as_str()),
        Location::Numbers { latitude, longitude } => covers(others, &[latitude, longitude]),
    };
    if let Some(location) = wanted.first()
        && !wanted.iter().any(is_set)
    {
        tracing::warn!(
            "jobs read the position of a {label} from {}, not from {}; check --point, or [schema] in gdsrun.toml",
            listed(&location.properties()),
            shown(point)
        );
    }
    Ok(())
}

/// Refuses a new relationship type that differs from a stored one only in case, and warns of a likely typo.
pub async fn relationship_type(db: &Db, name: &str) -> Result<()> {
    match Misspelling::find(name, &profile::relationship_types(db).await?) {
        Some(Misspelling::Case(meant)) => Err(Error::usage(format!(
            "the type is stored as {}, so {} would double its relationships",
            shown(meant),
            shown(name)
        ))
        .hint(format!(
            "write --relationship {}, or choose a name that differs in more than its case",
            shell_word(meant)
        ))),
        Some(Misspelling::Typo(meant)) => {
            tracing::warn!("{} is a new type; did you mean {}?", shown(name), shown(meant));
            Ok(())
        }
        None => Ok(()),
    }
}

/// Refuses a key or tenant whose stored `values` no text can equal, since every row would make a new node. No
/// property can hold a map: that is how a type arrives that is newer than the protocol, such as Neo4j's UUID.
pub fn check_is_writable(property: &str, values: &[Value]) -> Result<()> {
    let is_unwritable =
        |value: &Value| matches!(value, Value::Map(_) | Value::Opaque(_) | Value::Point { .. });
    match values.first() {
        Some(value) if values.iter().all(is_unwritable) => Err(Error::usage(format!(
            "{} is stored in a type that gdsrun cannot write, such as {value}, so no row would match",
            shown(property)
        ))
        .hint("store it as text, with Cypher's toString(), or choose another key")),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_arrives_as_a_map_is_refused() {
        let placeholder = Value::map([("originalType", "UUID".into())]);
        assert!(check_is_writable("id", &[placeholder]).is_err());
        assert_eq!(check_is_writable("id", &["a".into()]).and(check_is_writable("id", &[])), Ok(()));
    }
}
