//! The cluster job's settings and names. The ranges in the attributes are enforced.

use crate::cypher::Columns;
use crate::project::SettingRules;
use crate::project::catalog::{AuditCheck, Definition, KeyedLabel, NameRole, SchemaName};
use crate::spatial::settings::spatial_settings;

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

spatial_settings! {
    pub struct ClusterSettings {
        /// No two neighbours are further apart than this, in metres on the ground, to within 1%.
        #[schemars(range(min = 0.01, max = 50_000))]
        pub radius_m: f64 = 200.0,
        /// The fewest deliveries in a cluster. Deliveries at one position all count.
        #[schemars(range(min = 1))]
        pub min_cluster_size: u64 = 5,
        /// A higher value gives more and smaller clusters, and a lower value gives fewer and larger ones.
        #[schemars(range(min = 0.1, max = 10))]
        pub detail: f64 = 1.0,
        /// No two deliveries of a cluster are further apart than this, in metres. If it is not set, there is no limit.
        #[schemars(range(min = 1))]
        pub max_extent_m: Option<f64> = None,
        /// Merge the communities into the shapes of the demand, and leave outliers out. False keeps them as GDS found them.
        pub merge: bool = true,
        /// How long a change must persist before the stored clusters follow it. With 0, every run decides afresh.
        #[schemars(range(min = 0, max = 3))]
        pub inertia: f64 = 1.0,
    }
}

impl ClusterSettings {
    /// Only merging joins communities across the borders of tiles, so without it there is one tile.
    fn is_tiled(&self) -> bool {
        self.merge
    }
}
