//! The shape of gdsrun.toml. The comments here become the JSON Schema's and the reference's descriptions.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde_json::json;
use toml::Table;

use super::catalog::Catalog;
use super::schema::CommonNames;
use super::source::SourceConfig;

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
    /// How long a replaced result can still be exported and restored, such as "30 days" or "1 year". Left out, it is
    /// 90 days.
    #[schemars(with = "Option<String>")]
    pub keep_history: KeepHistory,
    /// The most heap that a region's write may take as one transaction, such as "1GiB". A larger write goes in
    /// batches. Left out, it is 256 MiB.
    #[schemars(with = "Option<String>")]
    pub transaction_memory: Option<ByteSize>,
    /// The largest share of a region's stored results that a run may remove without --force, such as 0.5.
    /// Left out, a run refuses only to shrink a result of 100 or more to under half of its recent sizes.
    #[schemars(range(min = 0, max = 1))]
    pub max_removed: Option<f64>,
    /// The largest share of a region's members that may change their group without --force, if no setting or Cypher has
    /// changed. Left out, it is 0.5 of 100 or more.
    #[schemars(range(min = 0, max = 1))]
    pub max_changed: Option<f64>,
    /// The address of a map's optional base map, with {z}, {x} and {y}. Left out, it is OpenStreetMap's own server.
    pub map_tiles: Option<String>,
    /// What your labels and properties are called.
    #[schemars(with = "Option<CommonNames>")]
    pub schema: Option<Table>,
    /// Each job's settings, for all tenants.
    #[schemars(with = "Option<JobLayers>")]
    pub jobs: Option<Layers>,
    /// Tenants that have regions or settings of their own. Others need no entry.
    pub tenants: BTreeMap<String, TenantConfig>,
    /// Files and PostgreSQL queries that `build` loads, by name.
    pub sources: BTreeMap<String, SourceConfig>,
    /// The sources and jobs that `build` runs, each with a list of the sources and jobs that it depends on.
    pub build: BTreeMap<String, Vec<String>>,
    /// Deployments with a connection and settings of their own, by the name that --target gives.
    pub targets: BTreeMap<String, TargetConfig>,
}

/// How long the history keeps a result after it has been replaced.
#[derive(Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct KeepHistory(pub Duration);

impl Default for KeepHistory {
    fn default() -> Self {
        Self(Duration::from_secs(90 * 24 * 60 * 60))
    }
}

impl TryFrom<toml::Value> for KeepHistory {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        // To humantime, "3m" is three minutes, and whoever meant months would lose the history.
        let text = value.as_str().filter(|text| !text.trim_end().ends_with('m'));
        let duration = text.and_then(|text| humantime::parse_duration(text).ok());
        duration
            .map(Self)
            .ok_or(r#"expected a time with its unit, such as "90 days", "6 months" or "12 hours""#)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TargetConfig {
    /// The file of this target's connection variables, relative to gdsrun.toml. It overrides the environment.
    pub env_file: Option<PathBuf>,
    /// Each job's settings for this target. A tenant's own settings override them.
    #[schemars(with = "Option<JobLayers>")]
    pub jobs: Option<Layers>,
}

/// One layer of settings: for each job's name, the keys that the layer sets.
pub type Layers = BTreeMap<String, Table>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TenantConfig {
    /// The tenant property's value, if it is not the tenant's name, or is stored both as text and as an integer.
    pub id: Option<TenantId>,
    /// The database that holds this tenant.
    pub database: Option<String>,
    /// The label and property names that differ for this tenant.
    #[schemars(with = "Option<CommonNames>")]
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
    /// A file of polygons, relative to gdsrun.toml: GeoJSON, a Shapefile or its zip, a GeoPackage or GeoParquet.
    pub file: Option<PathBuf>,
    /// The layer to read, if the file has several.
    pub layer: Option<String>,
    /// The file's reference system, such as "EPSG:27700". Left out, it is the one that the file names, or else WGS 84.
    pub crs: Option<String>,
    /// The property of the file's features that names them. Left out, it is "name".
    pub name: Option<String>,
    /// A property of the nodes, each of whose values is a region.
    pub property: Option<String>,
    /// A box for each region's name, as [west, south, east, north] in degrees. If west is greater than east,
    /// the box crosses ±180°.
    pub boxes: Option<BTreeMap<String, [f64; 4]>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RegionConfig {
    /// Each job's settings for this region.
    #[schemars(with = "Option<JobLayers>")]
    pub jobs: Option<Layers>,
}

/// One layer's settings for each job. Your own jobs take the keys of their job.toml.
#[derive(JsonSchema)]
#[schemars(extend("additionalProperties" = { "type": "object" }))]
struct JobLayers {}

impl Config {
    /// Replaces the `jobs` tables by the originals in `file`, since serde turns their dates and times into
    /// text.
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
        for (name, target) in &mut self.targets {
            restore(&mut target.jobs, inner(file, "targets", name));
        }
        for (name, tenant) in &mut self.tenants {
            let of_tenant = inner(file, "tenants", name);
            restore(&mut tenant.jobs, of_tenant);
            for (name, region) in &mut tenant.region {
                restore(&mut region.jobs, of_tenant.and_then(|tenant| inner(tenant, "region", name)));
            }
        }
    }
}

/// Returns the JSON Schema of gdsrun.toml. It uses draft 7, the newest that editors' TOML plugins read.
pub fn json_schema(catalog: &Catalog) -> serde_json::Value {
    let mut generator = SchemaSettings::draft07().into_generator();
    let layers: Vec<_> =
        catalog.jobs.iter().map(|job| (job.name, (job.json_schema)(&mut generator))).collect();
    let mut schema = generator.into_root_schema_for::<Config>().to_value();
    for (job, layer) in layers {
        schema["definitions"]["JobLayers"]["properties"][job] = layer.to_value();
    }
    for name in catalog.names() {
        schema["definitions"]["Schema"]["properties"][name.key] =
            json!({ "description": name.description, "type": "string", "default": name.default });
    }
    schema
}
