//! The shape of gdsrun.toml. The comments here become the JSON Schema's and the reference's descriptions.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use bytesize::ByteSize;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::settings::JobLayers;

/// The settings of a gdsrun project.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "gdsrun.toml")]
pub struct Config {
    /// The most heap that all gdsrun runs together may take on the GDS server, such as "6GiB".
    #[schemars(with = "Option<String>")]
    pub memory_budget: Option<ByteSize>,
    /// How many run records the database keeps for each job and tenant. Left out, it is 500.
    pub keep_runs: Option<NonZeroU32>,
    /// The largest share of a region's stored results that a run may remove without --force, such as 0.5.
    /// Left out, a run refuses only to remove all of 100 or more.
    #[schemars(range(min = 0, max = 1))]
    pub max_removed: Option<f64>,
    /// What your labels and properties are called.
    #[schemars(with = "Option<Schema>")]
    pub schema: Option<Table>,
    /// Each job's settings, for all tenants.
    #[schemars(with = "Option<JobLayers>")]
    pub jobs: Option<Layers>,
    /// Tenants that have regions or settings of their own. Others need no entry.
    pub tenants: BTreeMap<String, TenantConfig>,
}

/// By job, the keys that one layer sets.
pub type Layers = BTreeMap<String, Table>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TenantConfig {
    /// The tenant property's value, if it is not the tenant's name, or is stored both as text and as an integer.
    pub id: Option<TenantId>,
    /// The database that holds this tenant.
    pub database: Option<String>,
    /// Names that differ for this tenant.
    #[schemars(with = "Option<Schema>")]
    pub schema: Option<Table>,
    /// How the tenant is divided: by `file`, `property` or `boxes`. Left out, it has one region, "all".
    pub regions: Option<RegionsConfig>,
    /// Each job's settings for this tenant.
    #[schemars(with = "Option<JobLayers>")]
    pub jobs: Option<Layers>,
    /// Settings for single regions, by name.
    pub region: BTreeMap<String, RegionConfig>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text or an integer")]
pub enum TenantId {
    Integer(i64),
    Text(String),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RegionsConfig {
    /// A GeoJSON file of polygons in longitude and latitude, relative to gdsrun.toml.
    pub file: Option<PathBuf>,
    /// The property of the file's features that names them. Left out, it is "name".
    pub name: Option<String>,
    /// A property of the nodes, each of whose values is a region.
    pub property: Option<String>,
    /// By name, [west, south, east, north] in degrees. A west greater than east crosses ±180°.
    pub boxes: Option<BTreeMap<String, [f64; 4]>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RegionConfig {
    /// Each job's settings for this region.
    #[schemars(with = "Option<JobLayers>")]
    pub jobs: Option<Layers>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Schema {
    /// The label of the nodes to cluster.
    pub label: String,
    /// The property that identifies a node.
    pub key: String,
    /// The property that holds a node's tenant, or false if there are no tenants.
    pub tenant: TenantProperty,
    /// The point property, or two numeric ones as { latitude = "lat", longitude = "lon" }.
    pub location: Location,
    /// The property that gets a node's cluster id.
    pub cluster_id: String,
    /// The property that gets the time at which a node's cluster id last changed.
    pub clustered_at: String,
    /// The label of the nodes that describe the clusters.
    pub cluster_label: String,
    /// The label of the nodes to snap. They share `key`, `tenant` and `location` with the nodes to cluster.
    pub event_label: String,
    /// The label of the road nodes, which all tenants share.
    pub road_label: String,
    /// The property that identifies a road node, and settles ties.
    pub road_key: String,
    /// A road node's point property.
    pub road_location: String,
    /// The type of the relationship from an event to its road node.
    pub snapped_to: String,
    /// The property that gets the id of the run that snapped an event.
    pub snap_run_id: String,
}

impl Default for Schema {
    fn default() -> Self {
        Self {
            label: "Delivery".into(),
            key: "id".into(),
            tenant: TenantProperty::Named("tenant_id".into()),
            location: Location::Point("location".into()),
            cluster_id: "cluster_id".into(),
            clustered_at: "clustered_at".into(),
            cluster_label: "Cluster".into(),
            event_label: "PickupEvent".into(),
            road_label: "RoadNode".into(),
            road_key: "id".into(),
            road_location: "location".into(),
            snapped_to: "SNAPPED_TO".into(),
            snap_run_id: "snap_run_id".into(),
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

impl Config {
    /// Takes the `jobs` tables as they stand in `file`, since serde turns their dates and times into text.
    pub(super) fn keep_dates(&mut self, file: &Table) {
        fn inner<'a>(table: &'a Table, key: &str, name: &str) -> Option<&'a Table> {
            table.get(key)?.get(name)?.as_table()
        }
        fn restore(layers: &mut Option<Layers>, parent: Option<&Table>) {
            for (job, layer) in layers.iter_mut().flatten() {
                if let Some(original) = parent.and_then(|parent| inner(parent, "jobs", job)) {
                    layer.clone_from(original);
                }
            }
        }
        restore(&mut self.jobs, Some(file));
        for (name, tenant) in &mut self.tenants {
            let of_tenant = inner(file, "tenants", name);
            restore(&mut tenant.jobs, of_tenant);
            for (name, region) in &mut tenant.region {
                restore(&mut region.jobs, of_tenant.and_then(|tenant| inner(tenant, "region", name)));
            }
        }
    }
}

impl Location {
    /// The one or two properties that hold it.
    pub fn properties(&self) -> Vec<&str> {
        match self {
            Location::Point(name) => vec![name],
            Location::Numbers { latitude, longitude } => vec![latitude, longitude],
        }
    }
}

impl Schema {
    pub fn tenant_property(&self) -> Option<&str> {
        match &self.tenant {
            TenantProperty::Named(name) => Some(name),
            TenantProperty::Unused(_) => None,
        }
    }

    /// The key whose value cannot work, and why.
    pub(super) fn flaw(&self) -> Option<(&'static str, &'static str)> {
        let mut read = vec![self.key.as_str()];
        read.extend(self.tenant_property());
        read.extend(self.location.properties());
        let taken = "this property is in use for something else, which a run would overwrite";
        if matches!(self.tenant, TenantProperty::Unused(true)) {
            Some(("tenant", "expected a property's name, or false"))
        } else if read.contains(&self.cluster_id.as_str()) {
            Some(("cluster_id", taken))
        } else if read.contains(&self.clustered_at.as_str()) || self.clustered_at == self.cluster_id {
            Some(("clustered_at", taken))
        } else if read.contains(&self.snap_run_id.as_str()) {
            Some(("snap_run_id", taken))
        } else if self.cluster_label == self.label {
            Some(("cluster_label", "clusters need another label than the nodes that they hold"))
        } else {
            None
        }
    }
}
