//! The zones job's settings and names. The ranges in the attributes are enforced.

use crate::cypher::Columns;
use crate::project::SettingRules;
use crate::project::catalog::{AuditCheck, Definition, KeyedLabel, NameRole, SchemaName};
use crate::spatial::settings::spatial_settings;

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

spatial_settings! {
    pub struct ZonesSettings {
        /// The highest load that a zone may have. It also applies to a depot whose own capacity is null.
        #[schemars(range(min = 0.000001))]
        pub capacity: Option<f64> = None,
        /// How many zones of even load to draw. Set this instead of `capacity`.
        #[schemars(range(min = 1, max = 10_000))]
        pub count: Option<usize> = None,
        /// How full new zones are on average, which leaves room to grow. With `count`, it is the lightest load divided by the heaviest.
        #[schemars(range(min = 0.1, max = 1))]
        pub fill: f64 = 0.9,
        /// Draw the zones from scratch, instead of starting from the stored ones.
        pub redraw: bool = false,
        /// Borders avoid running between neighbours within this many metres, and outlines reach as far beyond the deliveries.
        #[schemars(range(min = 1, max = 50_000))]
        pub radius_m: f64 = 200.0,
    }
}

impl ZonesSettings {
    fn is_tiled(&self) -> bool {
        true
    }
}
