//! Checks that the nodes which `dedupe` takes for duplicates are not in fact different things.

use super::configured::Configured;
use super::keys::{covers, listed};
use super::profile::Profile;
use crate::error::{Error, Result};
use crate::ingest::duplicates;
use crate::text::shown;

/// Refuses a key that is only a part of a constraint's key. Leaving out just the tenant is allowed, since
/// groups that span tenants are left alone unless the user asks otherwise.
pub fn key(profile: &Profile, key: &[&str], configured: &Configured) -> Result<()> {
    if profile.is_constrained_by(key) {
        return Ok(());
    }
    let tenants = configured.tenant_properties();
    let is_missing = |part: &String| !key.contains(&part.as_str()) && !tenants.contains(&part.as_str());
    let own: Vec<_> = key.iter().copied().filter(|part| !tenants.contains(part)).collect();
    let longer =
        profile.constraints.iter().find(|stored| covers(stored, &own) && stored.iter().any(is_missing));
    match longer {
        Some(stored) => Err(Error::usage(format!(
            "{} is keyed by {}, so nodes that share only {} are not duplicates",
            shown(&profile.label),
            listed(stored),
            listed(key)
        ))
        .hint(format!(
            "run `{}`; to merge them all the same, drop that constraint first",
            duplicates::command(&profile.label, stored)
        ))),
        None => Ok(()),
    }
}
