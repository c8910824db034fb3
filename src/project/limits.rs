//! Limits on the length of names. docs/limits.md lists them together with the limits that other files set.

use crate::error::{Error, Result};
use crate::text;

/// Tenants and regions become parts of indexed keys and of transaction metadata, which Neo4j keeps small.
const LONGEST_TENANT_OR_REGION: usize = 255;
/// The limit for other names is more generous, because a column's heading may be a survey's whole question.
const LONGEST_NAME: usize = 1_000;

/// Refuses a label, relationship type, property or parameter whose name is too long.
pub fn check_name(name: &str) -> Result<()> {
    check_length("name", name, LONGEST_NAME)
}

pub fn check_tenant(name: &str) -> Result<()> {
    check_length("tenant", name, LONGEST_TENANT_OR_REGION)
}

pub fn check_region(name: &str) -> Result<()> {
    check_length("region", name, LONGEST_TENANT_OR_REGION)
}

/// Refuses a setting whose value is too long a name, or is a table that holds one, as `location` can be.
pub(super) fn check_names_in(setting: &toml::Value) -> Result<()> {
    match setting {
        toml::Value::String(name) => check_name(name),
        toml::Value::Table(table) => table.values().try_for_each(check_names_in),
        _ => Ok(()),
    }
}

fn check_length(kind: &str, name: &str, longest: usize) -> Result<()> {
    let length = name.chars().count();
    if length <= longest {
        return Ok(());
    }
    let name = text::shown(name);
    let length = text::count(length);
    let longest = text::count(longest);
    Err(Error::usage(format!("the {kind} {name} has {length} characters; the limit is {longest}"))
        .hint("choose a shorter name"))
}
