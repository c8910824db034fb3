//! The built-in jobs' settings. The ranges in the attributes are enforced.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One layer's settings for each job. Your own jobs take the keys of their job.toml.
#[derive(JsonSchema)]
#[schemars(extend("additionalProperties" = { "type": "object" }))]
#[expect(dead_code, reason = "only its JSON Schema is used")]
pub struct JobLayers {
    cluster: Option<ClusterSettings>,
    snap: Option<SnapSettings>,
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
    /// Higher gives more and smaller clusters, and lower gives fewer and larger ones.
    #[schemars(range(min = 0.1, max = 10))]
    pub detail: f64,
    /// No two deliveries of a cluster are further apart than this, in metres. Left out, there is no limit.
    #[schemars(range(min = 1))]
    pub max_extent_m: Option<f64>,
    /// Merge the communities into the shapes of the demand, and leave outliers out. False keeps them as GDS found them.
    pub merge: bool,
    /// Who finds the neighbours: "gds" with gds.knn.mutate, or "exact", a faster k-d tree in the runner.
    pub neighbours: Neighbours,
    /// The community algorithm: "louvain" or "leiden".
    pub algorithm: Algorithm,
    /// The share of its neighbours that gds.knn compares in each round.
    #[schemars(range(min = 0.01, max = 1))]
    pub sample_rate: f64,
    /// gds.knn stops when a round changes less than this share of the neighbours.
    #[schemars(range(min = 0, max = 0.99))]
    pub delta_threshold: f64,
    /// Random candidates that gds.knn tries for each position in each round.
    #[schemars(range(max = 1000))]
    pub random_joins: u32,
    /// Seeds gds.knn and Leiden.
    pub seed: i64,
    /// A region with more distinct positions is cut along gaps wider than the radius, and projected in parts.
    #[schemars(range(min = 1))]
    pub max_sites: usize,
    /// Deliveries written in one transaction.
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
            neighbours: Neighbours::Gds,
            algorithm: Algorithm::Louvain,
            sample_rate: 1.0,
            delta_threshold: 0.002,
            random_joins: 1,
            seed: 42,
            max_sites: 500_000,
            batch_size: 10_000,
            params: toml::Table::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Neighbours {
    Gds,
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Algorithm {
    Louvain,
    Leiden,
}

impl Algorithm {
    pub fn step(self) -> &'static str {
        match self {
            Algorithm::Louvain => "louvain",
            Algorithm::Leiden => "leiden",
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SnapSettings {
    /// An event joins no road node that is further away than this, in metres.
    #[schemars(range(min = 0, max = 50_000))]
    pub radius_m: f64,
    /// Events written in one transaction.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub batch_size: usize,
    /// Milliseconds to rest after each batch, to spare a busy server. With a pause, a region writes one batch at a time.
    #[schemars(range(max = 3_600_000))]
    pub pause_ms: u64,
    /// Which stamped events to snap again: "none", those whose result has "changed", or "all".
    pub resnap: Resnap,
    /// Free-form values for your own edits: `days = 30` is `$days` in every template.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub params: toml::Table,
}

impl Default for SnapSettings {
    fn default() -> Self {
        Self {
            radius_m: 60.0,
            batch_size: 2_000,
            pause_ms: 0,
            resnap: Resnap::None,
            params: toml::Table::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Resnap {
    None,
    Changed,
    All,
}
