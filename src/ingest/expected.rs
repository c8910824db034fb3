//! What the settings lead one to expect of each label.

use std::collections::{BTreeMap, BTreeSet};

use crate::project::config::{Location, Schema};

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
        let (tenant, roads) = (schema.tenant_property(), Location::Point(schema.road_location.clone()));
        for (label, tenant, key, location) in [
            (&schema.label, tenant, schema.key.as_str(), Some(&schema.location)),
            (&schema.event_label, tenant, &schema.key, Some(&schema.location)),
            (&schema.road_label, None, &schema.road_key, Some(&roads)),
            (&schema.cluster_label, tenant, "id", None),
        ] {
            let expected = labels.entry(label.clone()).or_default();
            expected.keys.insert(tenant.into_iter().chain([key]).map(String::from).collect());
            expected.tenants.extend(tenant.map(String::from));
            expected
                .locations
                .extend(location.filter(|location| !expected.locations.contains(location)).cloned());
        }
    }
    labels
}
