//! The snap job, which joins each event to its nearest road node.
//!
//! `work` drives a region. It reads `events` in pages and tiles, fetches each tile's `roads`, and finds the
//! `nearest` one for each event. `write` then stores the `snapped` events in `batches`, and stamps each with
//! the run's id. That stamp is the only checkpoint: the next run takes the events that have none.

mod batches;
mod events;
mod export;
mod figures;
mod nearest;
mod roads;
mod settings;
mod snapped;
mod work;
mod write;

use std::sync::Arc;

use async_trait::async_trait;

use self::settings::{
    EVENT_COLUMNS, EVENT_LABEL, NAME, ROAD_COLUMNS, ROAD_LABEL, ROAD_LOCATION, SNAP_RUN_ID,
};
use crate::coordination::ledger::Entries;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::Override;
use crate::project::catalog::Definition;
use crate::project::{Region, Schema, Target};
use crate::results::picture::Detail;
use crate::run::step::Declaration;
use crate::run::{Abilities, Context, Exported, Job, JobSpec, Session, Work};
use crate::spatial::selection;

struct Snap;

pub fn job() -> (Definition, Arc<dyn Job>) {
    (settings::definition(), Arc::new(Snap))
}

impl JobSpec for Snap {
    fn name(&self) -> &str {
        NAME
    }

    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    fn declarations(&self) -> Vec<Declaration> {
        vec![
            selection::declaration(EVENT_COLUMNS),
            Declaration::new("roads").takes(&[("boxes", "LIST<LIST<FLOAT>>")]).returns(ROAD_COLUMNS),
            Declaration::new("write").writes().returns(&["written"]).takes(&[
                ("nodes", "LIST<INTEGER>"),
                ("keys", "LIST<ANY>"),
                ("roads", "LIST<INTEGER>"),
                ("road_keys", "LIST<ANY>"),
                ("metres", "LIST<FLOAT>"),
            ]),
        ]
    }

    fn acts_on(&self, setting: &str, target: &Target) -> bool {
        target.settings.own().contains_key(setting)
    }

    fn results(&self, schema: &Schema) -> Vec<String> {
        vec![format!("{}.{}", schema.name(EVENT_LABEL), schema.name(SNAP_RUN_ID))]
    }

    fn for_the_whole_result(&self) -> Vec<Override> {
        vec![Override { key: "resnap".into(), value: "changed".into() }]
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "snapped", "unmatched", "invalid", "skipped", "median_m", "largest_m", "batch_seconds"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "snapped", "unmatched", "median_m", "largest_m"]
    }

    fn label<'a>(&self, schema: &'a Schema) -> &'a str {
        schema.name(EVENT_LABEL)
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        vec![Wanted::point(schema.name(ROAD_LABEL), schema.name(ROAD_LOCATION))]
    }
}

#[async_trait]
impl Job for Snap {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Snapping::new(context).await?))
    }

    async fn export(
        &self,
        session: &Session,
        regions: &[Region],
        _: &Entries,
        detail: Detail,
    ) -> Result<Exported> {
        export::tables(session, regions, detail).await
    }
}
