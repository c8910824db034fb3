//! The zones job's settings and names. The ranges in the attributes are enforced.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cypher::Columns;
use crate::error::{Error, Result};
use crate::project::SettingRules;
use crate::project::catalog::{AuditCheck, Definition, KeyedLabel, NameRole, SchemaName};
use crate::spatial::settings::spatial_settings;

pub const NAME: &str = "zones";
pub const ZONE_ID: &str = "zone_id";
pub const ZONE_LABEL: &str = "zone_label";
pub const SELECTED_COLUMNS: Columns = &["node", "key", "latitude", "longitude", "zone_id"];
/// The most zones that one region may have.
pub const MOST_ZONES: usize = 10_000;
const MOST_KINDS_OF_LOAD: usize = 16;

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

spatial_settings! {
    pub struct ZonesSettings {
        /// The highest load that a zone may have. It also applies to a depot whose own capacity is null. A table such as { kg = 900, stops = 120 } limits several loads, each a column of select.cypher.
        #[schemars(extend("minimum" = 0.000001))]
        pub capacity: Option<Capacity> = None,
        /// How many zones of even load to draw. Set this instead of `capacity`.
        #[schemars(range(min = 1, max = 10_000))]
        pub count: Option<usize> = None,
        /// How full new zones are on average, which leaves room to grow. With `count`, it is the lightest load divided by the heaviest.
        #[schemars(range(min = 0.1, max = 1))]
        pub fill: f64 = 0.9,
        /// How ways are measured: "straight" as the crow flies, or by "road".
        pub distance: Distance = Distance::Straight,
        /// How many of the depots to open, for the shortest ways. Left out, all are open.
        #[schemars(range(min = 1, max = 10_000))]
        pub open: Option<usize> = None,
        /// Draw the zones from scratch, instead of starting from the stored ones.
        pub redraw: bool = false,
        /// Borders avoid running between neighbours within this many metres, and outlines reach as far beyond the deliveries.
        #[schemars(range(min = 1, max = 50_000))]
        pub radius_m: f64 = 200.0,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Distance {
    Straight,
    Road,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or a table of them such as { kg = 900, stops = 120 }")]
pub enum Capacity {
    One(f64),
    Several(BTreeMap<String, f64>),
}

impl Capacity {
    /// The capacity for each kind of load, in the order of their names.
    pub fn amounts(&self) -> Vec<f64> {
        match self {
            Self::One(amount) => vec![*amount],
            Self::Several(amounts) => amounts.values().copied().collect(),
        }
    }
}

impl ZonesSettings {
    pub fn check(&self) -> Result<()> {
        let Some(Capacity::Several(amounts)) = &self.capacity else { return Ok(()) };
        if !(1..=MOST_KINDS_OF_LOAD).contains(&amounts.len()) {
            return Err(Error::usage(format!(
                "a table of `capacity` must name 1 to {MOST_KINDS_OF_LOAD} loads"
            )));
        }
        match amounts.iter().find(|(_, amount)| !(f64::MIN_POSITIVE..=f64::MAX).contains(*amount)) {
            Some((name, amount)) => {
                Err(Error::usage(format!("`capacity.{name}` must be above 0, not {amount}")))
            }
            None => Ok(()),
        }
    }

    fn is_tiled(&self) -> bool {
        true
    }
}
