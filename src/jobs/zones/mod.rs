//! The `zones` job, which divides a region's deliveries into zones of a bounded load, whose outlines tile it.
//!
//! `work` reads the deliveries, and `demand` works out their loads and what the settings and depots ask of
//! the zones. `work` then has GDS find communities, and calls `drawing`. That projects the sites onto a
//! `plane`, has `plan` give each site a zone, and builds the outlines from the sites' Voronoi `cells`.
//! `export` reads stored zones back. A *site* is all deliveries at one position. docs/zones.md describes the
//! method.

mod cells;
mod demand;
mod drawing;
mod export;
mod plan;
mod plane;
mod settings;
mod work;

use std::sync::Arc;

use async_trait::async_trait;

use self::settings::{NAME, SELECTED_COLUMNS, ZONE_ID, ZONE_LABEL, ZonesSettings};
use crate::coordination::ledger::Entries;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::catalog::Definition;
use crate::project::{Project, Region, Schema, Target};
use crate::results::picture::Detail;
use crate::run::step::Declaration;
use crate::run::{Abilities, Context, Exported, Job, JobSpec, Session, Work};
use crate::spatial::{self, communities, selection};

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
        Abilities { knn_is_on_positions: true, has_outlines: true, ..Abilities::default() }
    }

    fn declarations(&self) -> Vec<Declaration> {
        let reading = [
            selection::declaration(SELECTED_COLUMNS),
            Declaration::new("depots").returns(&["key", "latitude", "longitude", "capacity"]),
        ];
        let batch = [("nodes", "LIST<INTEGER>"), ("keys", "LIST<ANY>"), ("zone_ids", "LIST<STRING>")];
        let writing = [
            Declaration::new("zones").writes().takes(&[("zones", "LIST<MAP>")]),
            Declaration::new("write").writes().returns(&["written"]).takes(&batch),
        ];
        reading.into_iter().chain(communities::declarations()).chain(writing).collect()
    }

    fn steps(&self, project: &Project, target: &Target) -> Result<Vec<Declaration>> {
        let method = target.settings.typed::<ZonesSettings>()?.method();
        method.check_edits(project, NAME)?;
        Ok(self.declarations().into_iter().filter(|step| method.takes(step)).collect())
    }

    fn acts_on(&self, setting: &str, target: &Target) -> bool {
        !["sample_rate", "delta_threshold", "random_joins"].contains(&setting)
            && target.settings.own().contains_key(setting)
    }

    fn results(&self, schema: &Schema) -> Vec<String> {
        vec![format!("{}.{}", schema.label, schema.name(ZONE_ID)), schema.name(ZONE_LABEL).into()]
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "zones", "lightest", "heaviest", "mean_distance_m", "in_pieces", "new", "gone", "moved"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "zones", "lightest", "heaviest", "mean_distance_m", "pairs_cut", "in_pieces"]
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        vec![crate::results::communities::constraint(schema.name(ZONE_LABEL), schema.tenant_property())]
    }
}

#[async_trait]
impl Job for Zones {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Zoning::read(context).await?))
    }

    async fn export(
        &self,
        session: &Session,
        regions: &[Region],
        entries: &Entries,
        detail: Detail,
    ) -> Result<Exported> {
        spatial::export::pictures(session, regions, entries, detail, export::stored(session).await?).await
    }
}
