//! What a tenant's labels and properties are called: the table `[schema]`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::catalog::{Catalog, Definition, NameRole};
use super::document::{Flaw, typed};
use super::{limits, reserved};
use crate::error::Error;
use crate::text;

/// The names of a tenant's labels and properties. When serialized, its fields are Jinja variables of the
/// templates.
#[derive(Clone, Debug, Serialize)]
pub struct Schema {
    pub label: String,
    pub key: String,
    pub tenant: TenantProperty,
    pub location: Location,
    /// The names that the built-in jobs add, by their key under `[schema]`.
    #[serde(flatten)]
    of_jobs: BTreeMap<String, String>,
    #[serde(skip)]
    pub catalog: &'static Catalog,
    /// The built-in jobs that the project uses.
    #[serde(skip)]
    pub jobs: Vec<&'static Definition>,
}

// The keys that belong to no job. The comments become the JSON Schema's and the reference's descriptions.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Schema")]
pub(super) struct CommonNames {
    /// The label of the nodes to cluster.
    label: String,
    /// The property that identifies a node.
    key: String,
    /// The property that holds a node's tenant, or false if there are no tenants.
    tenant: TenantProperty,
    /// The point property, or two numeric ones as { latitude = "lat", longitude = "lon" }.
    location: Location,
}

impl Default for CommonNames {
    fn default() -> Self {
        Self {
            label: "Delivery".into(),
            key: "id".into(),
            tenant: TenantProperty::Named("tenant_id".into()),
            location: Location::Point("location".into()),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a property's name, or false")]
pub enum TenantProperty {
    Named(String),
    Unused(bool),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a property's name, or { latitude = \"…\", longitude = \"…\" }")]
pub enum Location {
    Point(String),
    Numbers { latitude: String, longitude: String },
}

impl Location {
    /// Lists the one or two properties that hold a node's location.
    pub fn properties(&self) -> Vec<&str> {
        match self {
            Location::Point(name) => vec![name],
            Location::Numbers { latitude, longitude } => vec![latitude, longitude],
        }
    }
}

impl Schema {
    /// Returns the schema of a project that has no `[schema]` table.
    pub fn defaults(catalog: &'static Catalog) -> Self {
        Self::of(CommonNames::default(), BTreeMap::new(), catalog)
    }

    fn of(common: CommonNames, mut of_jobs: BTreeMap<String, String>, catalog: &'static Catalog) -> Self {
        for name in catalog.names() {
            of_jobs.entry(name.key.into()).or_insert(name.default.into());
        }
        let CommonNames { label, key, tenant, location } = common;
        Self { label, key, tenant, location, of_jobs, catalog, jobs: Vec::new() }
    }

    /// Reads and checks a `[schema]` table. A key that is left out gets its default.
    pub(super) fn read(
        table: &Table,
        catalog: &'static Catalog,
        jobs: &[&'static Definition],
    ) -> Result<Self, Box<Flaw>> {
        let known = || reserved::OF_THE_SCHEMA.into_iter().chain(catalog.names().map(|name| name.key));
        let mut common = Table::new();
        let mut of_jobs = Table::new();
        for (key, value) in table {
            if !known().any(|known| known == key) {
                let error = Error::usage(format!("`{key}` is not a setting here"));
                return Err(Flaw::new(&[key], error.hint(text::suggest(key, known()))));
            }
            limits::check_names_in(value).map_err(|error| Flaw::new(&[key], error))?;
            let part =
                if reserved::OF_THE_SCHEMA.contains(&key.as_str()) { &mut common } else { &mut of_jobs };
            part.insert(key.clone(), value.clone());
        }
        let schema = Self { jobs: jobs.into(), ..Self::of(typed(&common)?, typed(&of_jobs)?, catalog) };
        if let Some((key, _)) = table.iter().find(|(_, name)| name.as_str() == Some("")) {
            return Err(flaw(key, "a name cannot be empty"));
        }
        if matches!(schema.tenant, TenantProperty::Unused(true)) {
            return Err(flaw("tenant", "expected a property's name, or false"));
        }
        jobs.iter().try_for_each(|job| schema.check_names(job))?;
        Ok(schema)
    }

    /// Returns the value of `label`, of `key`, or of a key that a built-in job adds. Panics for any other
    /// key.
    pub fn name(&self, key: &str) -> &str {
        match key {
            "label" => &self.label,
            "key" => &self.key,
            _ => &self.of_jobs[key],
        }
    }

    /// Returns the value of `location`, or of a job's key that names a point property.
    pub fn location_of(&self, key: &str) -> Location {
        if key == "location" { self.location.clone() } else { Location::Point(self.name(key).into()) }
    }

    /// Replaces each `{key}` in `text` by its value, for the keys that the built-in jobs add.
    pub fn fill_in(&self, text: &str) -> String {
        self.of_jobs
            .iter()
            .fold(text.into(), |text: String, (key, name)| text.replace(&format!("{{{key}}}"), name))
    }

    /// Returns the property that holds a node's tenant, or `None` if there are no tenants.
    pub fn tenant_property(&self) -> Option<&str> {
        match &self.tenant {
            TenantProperty::Named(name) => Some(name),
            TenantProperty::Unused(_) => None,
        }
    }

    /// The properties by which nodes are found, which no job may write.
    pub fn identifying_properties(&self) -> Vec<&str> {
        [self.key.as_str()]
            .into_iter()
            .chain(self.tenant_property())
            .chain(self.location.properties())
            .collect()
    }

    /// Refuses a name under which `job` would overwrite something else.
    pub(super) fn check_names(&self, job: &Definition) -> Result<(), Box<Flaw>> {
        let mut in_use = self.identifying_properties();
        for name in job.names {
            let value = self.name(name.key);
            let why = match name.role {
                NameRole::WrittenProperty if in_use.contains(&value) => {
                    "this property is in use for something else, which a run would overwrite"
                }
                NameRole::WrittenLabel(why) if value == self.label => why,
                NameRole::WrittenProperty => {
                    in_use.push(value);
                    continue;
                }
                NameRole::WrittenLabel(_) | NameRole::Free => continue,
            };
            let hint = format!("set `{}` under [schema] to another name than `{value}`", name.key);
            return Err(Flaw::new(&[name.key], flaw(name.key, why).error.hint(hint)));
        }
        Ok(())
    }
}

fn flaw(key: &str, why: &str) -> Box<Flaw> {
    Flaw::new(&[key], Error::usage(format!("`{key}`: {why}")))
}
