//! The `zones` job, which divides a region's deliveries into zones of a bounded load, whose outlines tile it.
//!
//! `work` reads the deliveries and the `depots`, and `demand` works out their loads and what the settings and depots ask of
//! the zones. `work` then has GDS find communities, and calls `drawing`. That projects the sites onto a
//! `plane`, has `plan` give each site a zone, and builds the outlines from the sites' Voronoi `cells`.
//! The `opening` chooses among depots as `medians`, and `pins` keep deliveries in a zone. By road, `routes` joins the sites to
//! the network, and they are planned as `stops`. A *site* is all deliveries at one position. docs/zones.md describes the
//! method.

mod cells;
mod demand;
mod depots;
mod drawing;
mod medians;
mod opening;
mod pins;
mod plan;
mod plane;
mod routes;
mod settings;
mod stops;
mod work;

use std::sync::Arc;

use async_trait::async_trait;

use self::settings::{Distance, NAME, SELECTED_COLUMNS, ZONE_ID, ZONE_LABEL, ZonesSettings};
use crate::error::Result;
use crate::project::catalog::Definition;
use crate::project::{Project, Schema, Target};
use crate::publish::Pace;
use crate::results::{Kind, Nodes, Shape};
use crate::run::step::Declaration;
use crate::run::{Abilities, Context, Drawing, Export, Exported, Job, JobSpec, Work};
use crate::spatial::{self, communities, newcomers, roads, selection};

struct Zones;

/// Returns what the job adds to a project's settings, and the job itself.
pub fn job() -> (Definition, Arc<dyn Job>) {
    (settings::definition(), Arc::new(Zones))
}

impl JobSpec for Zones {
    fn name(&self) -> &str {
        NAME
    }

    fn abilities(&self) -> Abilities {
        Abilities::drawing(Drawing::Outlines)
    }

    fn declarations(&self) -> Vec<Declaration> {
        let reading = [
            selection::declaration(SELECTED_COLUMNS),
            Declaration::new("depots").returns(&["key", "latitude", "longitude", "capacity"]),
            roads::declaration(),
        ];
        let batch = [("nodes", "LIST<INTEGER>"), ("keys", "LIST<ANY>"), ("zone_ids", "LIST<STRING>")];
        let writing = [
            Declaration::new("zones").writes().takes(&[("zones", "LIST<MAP>")]),
            Declaration::new("write").writes().returns(&["written"]).takes(&batch),
        ];
        reading.into_iter().chain(communities::declarations()).chain(writing).collect()
    }

    fn steps(&self, project: &Project, target: &Target) -> Result<Vec<Declaration>> {
        let settings: ZonesSettings = target.settings.typed()?;
        settings.check()?;
        let mut steps = self.declarations();
        if settings.distance == Distance::Road {
            steps.retain(|step| !step.on_gds);
        } else {
            settings.method().check_edits(project, NAME)?;
            steps.retain(|step| step.name != roads::EDGES && settings.method().takes(step));
        }
        Ok(steps)
    }

    fn acts_on(&self, setting: &str, target: &Target) -> bool {
        !["sample_rate", "delta_threshold", "random_joins"].contains(&setting)
            && target.settings.own().contains_key(setting)
    }

    fn shapes(&self, schema: &Schema) -> Vec<Shape> {
        let members = Kind::Members { property: schema.name(ZONE_ID).into() };
        let given = &[
            "size",
            "centroid",
            "outline",
            "load",
            "capacity",
            "pieces",
            "depot",
            "geometry",
            "load_by_kind",
        ];
        let groups = Kind::Groups { given, added: &[], named_by: Some("depot") };
        vec![
            Shape::new(Nodes::new(&schema.label, &schema.key), members).written_by("write", &["zone_ids"]),
            Shape::new(Nodes::new(schema.name(ZONE_LABEL), "id"), groups).written_by("zones", &["zones"]),
        ]
    }

    fn pace(&self, target: &Target) -> Result<Pace> {
        Ok(Pace { batch_size: target.settings.typed::<ZonesSettings>()?.batch_size, ..Pace::default() })
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "zones", "lightest", "heaviest", "mean_distance_m", "in_pieces", "new", "gone", "moved"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "zones", "lightest", "heaviest", "mean_distance_m", "pairs_cut", "in_pieces"]
    }
}

#[async_trait]
impl Job for Zones {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        if context.is_new_only() {
            newcomers::read(context, SELECTED_COLUMNS).await
        } else {
            work::read(context).await
        }
    }

    async fn export(&self, export: &Export<'_>) -> Result<Exported> {
        spatial::export::pictures(export, SELECTED_COLUMNS).await
    }
}
