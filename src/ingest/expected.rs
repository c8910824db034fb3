//! What the settings lead one to expect of each label.

use std::collections::{BTreeMap, BTreeSet};

use crate::project::{Location, Schema};

#[derive(Default)]
pub struct Expected {
    /// Each is a list of properties that should be unique together.
    pub keys: BTreeSet<Vec<String>>,
    pub tenants: BTreeSet<String>,
    pub locations: Vec<Location>,
}

pub fn by_label(schemas: &[Schema]) -> BTreeMap<String, Expected> {
    let mut labels: BTreeMap<String, Expected> = BTreeMap::new();
    for schema in schemas {
        for keyed in schema.catalog.jobs.iter().flat_map(|job| job.labels) {
            let tenant = schema.tenant_property().filter(|_| keyed.has_tenants);
            let key = keyed.key.map_or("id", |key| schema.name(key));
            let location = keyed.location.map(|key| schema.location_of(key));
            let expected = labels.entry(schema.name(keyed.label).into()).or_default();
            expected.keys.insert(tenant.into_iter().chain([key]).map(String::from).collect());
            expected.tenants.extend(tenant.map(String::from));
            expected.locations.extend(location.filter(|location| !expected.locations.contains(location)));
        }
    }
    labels
}
