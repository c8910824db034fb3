//! What the built-in jobs bring to a project. Each job describes itself with these types, so `project` knows none.

use schemars::SchemaGenerator;

use super::layers::{SettingRules, Settings};
use crate::cypher::Parameters;

/// The descriptions of all built-in jobs.
#[derive(Debug)]
pub struct Catalog {
    pub jobs: Vec<Definition>,
    /// Computes the parameters that are derived from a job's settings, for any job.
    pub derive: fn(&Settings) -> Parameters,
}

/// What one built-in job adds to a project's settings, to its schema and to `audit`.
#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    pub rules: SettingRules,
    /// The job cannot run on its defaults. So a project that does not mention it is taken not to use it, and
    /// may use its labels and properties for something else.
    pub needs_settings: bool,
    /// Some of the job's steps are in the folder that jobs share.
    pub has_shared_steps: bool,
    /// Adds the JSON Schema of one layer of the job's settings to the generator, and returns a reference to
    /// it.
    pub json_schema: fn(&mut SchemaGenerator) -> schemars::Schema,
    /// The keys that the job adds under `[schema]`.
    pub names: &'static [SchemaName],
    /// The labels that the job reads or writes. `audit` and `load` expect their nodes to have these keys.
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

/// What a job does with a name from `[schema]`, which limits the values that the name may have.
#[derive(Debug, PartialEq, Eq)]
pub enum NameRole {
    /// Any value will do.
    Free,
    /// The job writes this property, so it must not be one that is in use for something else.
    WrittenProperty,
    /// The job creates and deletes nodes with this label, so it must differ from `label`. The text tells the
    /// user why.
    WrittenLabel(&'static str),
}

/// A label, with the properties that identify and locate its nodes. The texts are keys of `[schema]`, and not
/// the names themselves.
#[derive(Debug)]
pub struct KeyedLabel {
    pub label: &'static str,
    /// The key of `[schema]` that names the identifying property. `None` means the property `id`.
    pub key: Option<&'static str>,
    pub location: Option<&'static str>,
    pub has_tenants: bool,
}

/// A fault in a job's stored result that `audit` looks for.
#[derive(Debug)]
pub struct AuditCheck {
    /// What the report calls the check.
    pub name: &'static str,
    /// What the report calls a finding of this check.
    pub code: &'static str,
    /// The key of `[schema]` that names the label of the faulty nodes.
    pub label: &'static str,
    /// The statement that returns the `count` of faulty nodes. It also repairs them if its variable `fix` is
    /// set.
    pub template: &'static str,
    /// The end of a sentence such as "The label has 5 nodes". A key of `[schema]` in braces stands for its
    /// value.
    pub fault: &'static str,
    pub hint: &'static str,
}

impl Catalog {
    pub fn job(&self, name: &str) -> Option<&Definition> {
        self.jobs.iter().find(|job| job.name == name)
    }

    /// Lists the keys that all built-in jobs add under `[schema]`.
    pub fn names(&self) -> impl Iterator<Item = &SchemaName> {
        self.jobs.iter().flat_map(|job| job.names)
    }
}
