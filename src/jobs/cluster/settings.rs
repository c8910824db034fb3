//! The cluster job's settings and names. The ranges in the attributes are enforced.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cypher::Columns;
use crate::project::SettingRules;
use crate::project::catalog::{AuditCheck, Definition, KeyedLabel, NameRole, SchemaName};
use crate::spatial::communities::{Algorithm, Method, NeighbourEngine};

pub const NAME: &str = "cluster";
pub const CLUSTER_ID: &str = "cluster_id";
pub const CLUSTER_LABEL: &str = "cluster_label";

pub const SELECTED_COLUMNS: Columns = &["node", "key", "latitude", "longitude", "cluster_id"];

pub fn definition() -> Definition {
    Definition {
        name: NAME,
        rules: SettingRules::of::<ClusterSettings>(),
        needs_settings: false,
        has_shared_steps: true,
        json_schema: |generator| generator.subschema_for::<Option<ClusterSettings>>(),
        names: &[
            SchemaName {
                key: CLUSTER_ID,
                default: "cluster_id",
                description: "The property that gets a node's cluster id.",
                role: NameRole::WrittenProperty,
            },
            SchemaName {
                key: "clustered_at",
                default: "clustered_at",
                description: "The property that gets the time at which a node's cluster id last changed.",
                role: NameRole::WrittenProperty,
            },
            SchemaName {
                key: CLUSTER_LABEL,
                default: "Cluster",
                description: "The label of the nodes that describe the clusters.",
                role: NameRole::WrittenLabel("clusters need another label than the nodes that they hold"),
            },
        ],
        labels: &[
            KeyedLabel { label: "label", key: Some("key"), location: Some("location"), has_tenants: true },
            KeyedLabel { label: CLUSTER_LABEL, key: None, location: None, has_tenants: true },
        ],
        audit_checks: &[AuditCheck {
            name: "orphan_ids",
            code: "orphan-cluster-id",
            label: "label",
            template: "runner/cluster/orphan_ids",
            fault: "whose `{cluster_id}` names no {cluster_label}",
            hint: "the fix removes the ids, and `gdsrun run cluster` gives new ones",
        }],
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    /// No two neighbours are further apart than this, in metres on the ground, to within 1%.
    #[schemars(range(min = 0.01, max = 50_000))]
    pub radius_m: f64,
    /// How many nearest positions each position chooses. Only pairs that choose each other are joined.
    #[schemars(range(min = 1, max = 1000))]
    pub top_k: usize,
    /// The fewest deliveries in a cluster. Deliveries at one position all count.
    #[schemars(range(min = 1))]
    pub min_cluster_size: u64,
    /// A higher value gives more and smaller clusters, and a lower value gives fewer and larger ones.
    #[schemars(range(min = 0.1, max = 10))]
    pub detail: f64,
    /// No two deliveries of a cluster are further apart than this, in metres. If it is not set, there is no limit.
    #[schemars(range(min = 1))]
    pub max_extent_m: Option<f64>,
    /// Merge the communities into the shapes of the demand, and leave outliers out. False keeps them as GDS found them.
    pub merge: bool,
    /// How clear the evidence must be before a stored cluster changes. With 0, every run ignores the stored clusters.
    #[schemars(range(min = 0, max = 3))]
    pub inertia: f64,
    /// How neighbours are found: "gds" uses gds.knn.mutate, and "exact" uses a faster k-d tree in the runner.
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
    /// The random seed for gds.knn and Leiden.
    pub seed: i64,
    /// A region with more distinct positions than this is cut along gaps wider than the radius, and projected in parts.
    #[schemars(range(min = 1))]
    pub max_sites: usize,
    /// The most distinct positions in one graph. More are cut into tiles, which GDS works on side by side. With `merge = false` nothing is cut.
    #[schemars(range(min = 100))]
    pub tile_sites: usize,
    /// How many deliveries are written in one transaction.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub batch_size: usize,
    /// Free-form values for your own edits: `days = 30` is `$days` in every template.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub params: toml::Table,
}

impl Default for ClusterSettings {
    fn default() -> Self {
        Self {
            radius_m: 200.0,
            top_k: 8,
            min_cluster_size: 5,
            detail: 1.0,
            max_extent_m: None,
            merge: true,
            inertia: 1.0,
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

impl ClusterSettings {
    /// The method by which communities are found, with one tile at a time.
    pub fn method(&self) -> Method {
        // Only merging joins communities across the borders of tiles, so without it there is one tile.
        let tile_sites = if self.merge { self.tile_sites } else { usize::MAX };
        Method {
            top_k: self.top_k,
            neighbours: self.neighbours,
            algorithm: self.algorithm,
            tile_sites,
            lanes: 1,
        }
    }
}
