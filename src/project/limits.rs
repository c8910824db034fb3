//! How long a name may be. docs/limits.md lists these with the limits that other files set.

use crate::error::{Error, Result};
use crate::text;

/// Tenants and regions become parts of indexed keys and of transaction metadata, which Neo4j keeps small.
const LONGEST_TENANT_OR_REGION: usize = 255;
/// A column may be headed by a survey's whole question, so this is more generous.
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

/// Refuses a setting that holds too long a name, itself or in a table such as `location`'s.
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
    let (name, length, longest) = (text::shown(name), text::count(length), text::count(longest));
    Err(Error::usage(format!("the {kind} {name} has {length} characters; the limit is {longest}"))
        .hint("choose a shorter name"))
}
