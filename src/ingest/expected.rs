//! Works out from the settings which keys, tenants and positions each label should have.

use std::collections::{BTreeMap, BTreeSet};

use crate::project::{Location, Schema};

/// What the built-in jobs expect of one label's nodes. Tenants may have schemas of their own, so each field
/// can have several entries.
#[derive(Default)]
pub struct Expected {
    /// The label's keys. Each is a list of properties that should be unique together.
    pub keys: BTreeSet<Vec<String>>,
    /// The properties that hold a node's tenant.
    pub tenants: BTreeSet<String>,
    /// The properties that hold a node's position.
    pub locations: Vec<Location>,
}

/// Collects what these schemas expect of every label that a built-in job uses.
pub fn by_label(schemas: &[Schema]) -> BTreeMap<String, Expected> {
    let mut labels: BTreeMap<String, Expected> = BTreeMap::new();
    for schema in schemas {
        for keyed in schema.jobs.iter().flat_map(|job| job.labels) {
            let tenant = schema.tenant_property().filter(|_| keyed.has_tenants);
            let key = keyed.key.map_or("id", |key| schema.name(key));
            let location = keyed.location.map(|key| schema.location_of(key));
            let expected = labels.entry(schema.name(keyed.label).into()).or_default();
            expected.keys.insert(tenant.into_iter().chain([key]).map(String::from).collect());
            expected.tenants.extend(tenant.map(String::from));
            if let Some(location) = location
                && !expected.locations.contains(&location)
            {
                expected.locations.push(location);
            }
        }
    }
    labels
}
