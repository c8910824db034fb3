//! The snap job's settings and names. The ranges in the attributes are enforced.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::coordination::ledger::LastRun;
use crate::cypher::Columns;
use crate::project::SettingRules;
use crate::project::catalog::{AuditCheck, Definition, KeyedLabel, NameRole, SchemaName};

pub const NAME: &str = "snap";
pub const EVENT_LABEL: &str = "event_label";
pub const ROAD_LABEL: &str = "road_label";
pub const ROAD_LOCATION: &str = "road_location";
pub const SNAP_RUN_ID: &str = "snap_run_id";

pub const ROAD_COLUMNS: Columns = &["node", "key", "latitude", "longitude"];

pub fn definition() -> Definition {
    Definition {
        name: NAME,
        rules: SettingRules::of::<SnapSettings>(),
        needs_settings: false,
        has_shared_steps: true,
        json_schema: |generator| generator.subschema_for::<Option<SnapSettings>>(),
        names: &[
            SchemaName {
                key: EVENT_LABEL,
                default: "PickupEvent",
                description: "The label of the nodes to snap. They share `key`, `tenant` and `location` with the nodes to cluster.",
                role: NameRole::Free,
            },
            SchemaName {
                key: ROAD_LABEL,
                default: "RoadNode",
                description: "The label of the road nodes, which all tenants share.",
                role: NameRole::Free,
            },
            SchemaName {
                key: "road_key",
                default: "id",
                description: "The property that identifies a road node, and settles ties.",
                role: NameRole::Free,
            },
            SchemaName {
                key: ROAD_LOCATION,
                default: "location",
                description: "A road node's point property.",
                role: NameRole::Free,
            },
            SchemaName {
                key: "road_type",
                default: "ROAD",
                description: "The type of the road segments, which are relationships between road nodes.",
                role: NameRole::Free,
            },
            SchemaName {
                key: "snapped_to",
                default: "SNAPPED_TO",
                description: "The type of the relationship from an event to its road node.",
                role: NameRole::Free,
            },
            SchemaName {
                key: SNAP_RUN_ID,
                default: "snap_run_id",
                description: "The property that gets the id of the run that snapped an event.",
                role: NameRole::WrittenProperty,
            },
        ],
        labels: &[
            KeyedLabel {
                label: EVENT_LABEL,
                key: Some("key"),
                location: Some("location"),
                has_tenants: true,
            },
            KeyedLabel {
                label: ROAD_LABEL,
                key: Some("road_key"),
                location: Some(ROAD_LOCATION),
                has_tenants: false,
            },
        ],
        audit_checks: &[AuditCheck {
            name: "several_snaps",
            code: "several-snaps",
            label: EVENT_LABEL,
            template: "runner/snap/several_snaps",
            fault: "with several {snapped_to}",
            hint: "the fix makes them pending, for the next `gdsrun run snap`",
        }],
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SnapSettings {
    /// What an event joins: the nearest road "node", or the nearest "segment" between two.
    pub to: Onto,
    /// An event joins no road that is further away than this, in metres.
    #[schemars(range(min = 0, max = 50_000))]
    pub radius_m: f64,
    /// How many nodes one statement writes, and one transaction of a write that is too large to go whole.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub batch_size: usize,
    /// Milliseconds to rest after each batch, to spare a busy server. With a pause, a region writes one batch at a time.
    #[schemars(range(max = 3_600_000))]
    pub pause_ms: u64,
    /// Which events to snap besides the pending ones: "none", those whose result has "changed", or "all".
    pub resnap: Resnap,
    /// Free-form values for your own edits: `days = 30` is `$days` in every template.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub params: toml::Table,
}

impl Default for SnapSettings {
    fn default() -> Self {
        Self {
            to: Onto::Node,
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Onto {
    #[default]
    Node,
    Segment,
}

/// The settings of a region's last run, which it leaves for the next one.
#[derive(PartialEq, Deserialize, Serialize)]
pub struct Summary {
    pub radius_m: f64,
    #[serde(default)]
    pub to: Onto,
}

impl Summary {
    pub fn of(last_run: &LastRun) -> Option<Self> {
        serde_json::from_str(last_run.summary.as_ref()?).ok()
    }
}
