//! The zones job's settings and names. The ranges in the attributes are enforced.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cypher::Columns;
use crate::project::SettingRules;
use crate::project::catalog::{AuditCheck, Definition, KeyedLabel, NameRole, SchemaName};
use crate::spatial::communities::{Algorithm, Method, NeighbourEngine};

pub const NAME: &str = "zones";
pub const ZONE_ID: &str = "zone_id";
pub const ZONE_LABEL: &str = "zone_label";
pub const SELECTED_COLUMNS: Columns = &["node", "key", "latitude", "longitude", "zone_id"];
/// The most zones that one region may have.
pub const MOST_ZONES: usize = 10_000;

pub fn definition() -> Definition {
    Definition {
        name: NAME,
        rules: SettingRules::of::<ZonesSettings>(),
        needs_settings: true,
        has_shared_steps: true,
        json_schema: |generator| generator.subschema_for::<Option<ZonesSettings>>(),
        names: &[
            SchemaName {
                key: ZONE_ID,
                default: "zone_id",
                description: "The property that gets a node's zone id.",
                role: NameRole::WrittenProperty,
            },
            SchemaName {
                key: ZONE_LABEL,
                default: "Zone",
                description: "The label of the nodes that describe the zones.",
                role: NameRole::WrittenLabel("zones need another label than the nodes that they hold"),
            },
        ],
        labels: &[KeyedLabel { label: ZONE_LABEL, key: None, location: None, has_tenants: true }],
        audit_checks: &[AuditCheck {
            name: "orphan_zone_ids",
            code: "orphan-zone-id",
            label: "label",
            template: "runner/zones/orphan_ids",
            fault: "whose `{zone_id}` names no {zone_label}",
            hint: "the fix removes the ids, and `gdsrun run zones` gives new ones",
        }],
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ZonesSettings {
    /// The highest load that a zone may have. It also applies to a depot whose own capacity is null.
    #[schemars(range(min = 0.000001))]
    pub capacity: Option<f64>,
    /// How many zones of even load to draw. Set this instead of `capacity`.
    #[schemars(range(min = 1, max = 10_000))]
    pub count: Option<usize>,
    /// How full new zones are on average, which leaves room to grow. With `count`, it is the lightest load divided by the heaviest.
    #[schemars(range(min = 0.1, max = 1))]
    pub fill: f64,
    /// Draw the zones from scratch, instead of starting from the stored ones.
    pub redraw: bool,
    /// Borders avoid running between neighbours within this many metres, and outlines reach as far beyond the deliveries.
    #[schemars(range(min = 1, max = 50_000))]
    pub radius_m: f64,
    /// How many nearest positions each position chooses. Only pairs that choose each other are neighbours.
    #[schemars(range(min = 1, max = 1000))]
    pub top_k: usize,
    /// How the neighbours for the communities are found: "gds" or "exact", as in the cluster job.
    pub neighbours: NeighbourEngine,
    /// The community algorithm: "louvain" or "leiden".
    pub algorithm: Algorithm,
    /// The share of its neighbours that gds.knn compares in each round.
    #[schemars(range(min = 0.01, max = 1))]
    pub sample_rate: f64,
    /// gds.knn stops when a round changes less than this share of the neighbours.
    #[schemars(range(min = 0, max = 0.99))]
    pub delta_threshold: f64,
    /// How many random candidates gds.knn tries for each position in each round.
    #[schemars(range(max = 1000))]
    pub random_joins: u32,
    /// The random seed for gds.knn, Leiden, and the search for the zones' centres.
    pub seed: i64,
    /// A region with more distinct positions than this is cut along gaps wider than the radius, and projected in parts.
    #[schemars(range(min = 1))]
    pub max_sites: usize,
    /// The most distinct positions in one graph. More are cut into tiles, which GDS works on side by side.
    #[schemars(range(min = 100))]
    pub tile_sites: usize,
    /// How many deliveries are written in one transaction.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub batch_size: usize,
    /// Free-form values for your own edits: `days = 30` is `$days` in every template.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub params: toml::Table,
}

impl Default for ZonesSettings {
    fn default() -> Self {
        Self {
            capacity: None,
            count: None,
            fill: 0.9,
            redraw: false,
            radius_m: 200.0,
            top_k: 8,
            neighbours: NeighbourEngine::Gds,
            algorithm: Algorithm::Louvain,
            sample_rate: 1.0,
            delta_threshold: 0.002,
            random_joins: 1,
            seed: 42,
            max_sites: 500_000,
            tile_sites: 25_000,
            batch_size: 2_500,
            params: toml::Table::new(),
        }
    }
}

impl ZonesSettings {
    /// The method by which communities are found, with one tile at a time.
    pub fn method(&self) -> Method {
        let tile_sites = self.tile_sites;
        Method {
            top_k: self.top_k,
            neighbours: self.neighbours,
            algorithm: self.algorithm,
            tile_sites,
            lanes: 1,
        }
    }
}
