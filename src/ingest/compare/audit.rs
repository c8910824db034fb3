//! Checks that `audit` looks for the names that are stored. With a wrong name it would pass a label that it
//! never saw, or propose a fix that quarantines every node.

use super::configured::Configured;
use super::flags::require_property;
use super::keys::listed;
use super::profile::{self, Profile};
use super::spelling::Misspelling;
use crate::db::Db;
use crate::error::Result;
use crate::ingest::expected;
use crate::ingest::label::Label;
use crate::project::Location;
use crate::project::limits;
use crate::text::{shell_word, shown};

/// Warns of labels and properties that `[schema]` names and the database lacks. `label` and `key` are the
/// values of `--label` and `--key`; if both are given, that key is checked instead.
pub async fn names(db: &Db, label: Option<&str>, key: &[String], configured: &Configured) -> Result<()> {
    if let Some(label) = label {
        limits::check_name(label)?;
        if !key.is_empty() {
            return given_key(db, label, key, configured).await;
        }
    }
    let stored = profile::labels(db).await?;
    for (name, expected) in expected::by_label(&configured.schemas) {
        if label.is_some_and(|label| label != name) {
            continue;
        }
        if let Some(misspelling) = Misspelling::find(&name, &stored) {
            tracing::warn!(
                "[schema] names the label {}, but the nodes have {}",
                shown(&name),
                shown(misspelling.meant())
            );
        }
        let sample = profile::sample(db, &name).await?;
        let mut wanted: Vec<_> = expected.keys.iter().flatten().map(String::as_str).collect();
        wanted.extend(expected.locations.iter().flat_map(Location::properties));
        wanted.retain(|property| !sample.is_empty() && sample.iter().all(|stored| stored.name != *property));
        for property in wanted {
            if !Label::whole(db, &name).has(property).await? {
                tracing::warn!(
                    "no {} node has {}, which [schema] names; check gdsrun.toml before you run any fix",
                    shown(&name),
                    shown(property)
                );
            }
        }
    }
    Ok(())
}

/// Refuses a `--key` that no node has, and warns of one that leaves out the tenant or a part of the stored
/// key.
async fn given_key(db: &Db, label: &str, key: &[String], configured: &Configured) -> Result<()> {
    for part in key {
        require_property(&Label::whole(db, label), part).await?;
    }
    let profile = Profile::read(db, label, configured).await?;
    let key: Vec<_> = key.iter().map(String::as_str).collect();
    if let Some(tenant) = &profile.tenant
        && !configured.has_tenant_in(&key)
        && !profile.is_global(&key, tenant)
    {
        tracing::warn!(
            "{} has tenants, which a constraint on {} alone would forbid to share a key; add --key {}",
            shown(label),
            listed(&key),
            shell_word(tenant)
        );
    } else if let Some(stored) = profile.longer_key(&key) {
        tracing::warn!(
            "{} is keyed by {}, of which {} is only a part",
            shown(label),
            listed(stored),
            listed(&key)
        );
    }
    Ok(())
}
