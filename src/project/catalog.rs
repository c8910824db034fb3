//! What the built-in jobs bring to a project. Each job describes itself with these types, so `project` knows none.

use schemars::SchemaGenerator;

use super::layers::{Rules, Settings};
use crate::cypher::Parameters;

#[derive(Debug)]
pub struct Catalog {
    pub jobs: Vec<Definition>,
    /// The parameters that follow from any job's settings.
    pub derive: fn(&Settings) -> Parameters,
}

#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    pub rules: Rules,
    /// Adds the JSON Schema of one layer of its settings to the generator, and refers to it.
    pub json_schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    /// Its keys under `[schema]`.
    pub names: &'static [SchemaName],
    /// The labels that it reads or writes, which `audit` and `load` expect to be keyed so.
    pub labels: &'static [KeyedLabel],
    pub audit_checks: &'static [AuditCheck],
}

/// A key under `[schema]`, whose value is a label, a relationship type or a property.
#[derive(Debug)]
pub struct SchemaName {
    pub key: &'static str,
    pub default: &'static str,
    pub description: &'static str,
    pub role: NameRole,
}

#[derive(Debug, PartialEq, Eq)]
pub enum NameRole {
    /// Any value will do.
    Free,
    /// A property that the job writes, so it must be none that is read.
    WrittenProperty,
    /// The label of nodes that the job creates and deletes, so it must not be `label`. The text says why.
    WrittenLabel(&'static str),
}

/// The fields name keys of `[schema]`.
#[derive(Debug)]
pub struct KeyedLabel {
    pub label: &'static str,
    /// `None` is the property `id`.
    pub key: Option<&'static str>,
    pub location: Option<&'static str>,
    pub has_tenants: bool,
}

/// A fault in a job's stored result that `audit` looks for.
#[derive(Debug)]
pub struct AuditCheck {
    /// What the report calls the check, and what it calls a finding.
    pub name: &'static str,
    pub code: &'static str,
    /// The key of `[schema]` that names the label of the faulty nodes.
    pub label: &'static str,
    /// A statement that returns their `count`, and that mends them if its variable `fix` is set.
    pub template: &'static str,
    /// Ends the sentence "The label has 5 nodes". A key of `[schema]` in braces stands for its value.
    pub fault: &'static str,
    pub hint: &'static str,
}

impl Catalog {
    pub fn names(&self) -> impl Iterator<Item = &SchemaName> {
        self.jobs.iter().flat_map(|job| job.names)
    }
}
