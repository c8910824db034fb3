//! Joins each event to its nearest road node. The stamp on an event is the only checkpoint.

mod batches;
mod events;
mod figures;
mod nearest;
mod roads;
mod work;
mod write;

use async_trait::async_trait;

use crate::cypher::Columns;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::Target;
use crate::project::config::Schema;
use crate::run::step::Declaration;
use crate::run::{Context, Job, Work, selection};

const ROAD_COLUMNS: Columns = &["node", "key", "latitude", "longitude"];
const EVENT_COLUMNS: Columns = &["node", "key", "latitude", "longitude", "present"];

pub struct Snap;

#[async_trait]
impl Job for Snap {
    fn name(&self) -> &str {
        "snap"
    }

    fn declarations(&self) -> Vec<Declaration> {
        vec![
            selection::declaration().returns(EVENT_COLUMNS),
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
        vec![format!("{}.{}", schema.event_label, schema.snap_run_id)]
    }

    fn columns(&self) -> &[&'static str] {
        &["points", "snapped", "unmatched", "invalid", "skipped", "median_m", "largest_m", "batch_seconds"]
    }

    fn trial_columns(&self) -> &[&'static str] {
        &["points", "snapped", "unmatched", "median_m", "largest_m"]
    }

    fn label<'a>(&self, schema: &'a Schema) -> &'a str {
        &schema.event_label
    }

    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        vec![Wanted::point(&schema.road_label, &schema.road_location)]
    }

    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Snapping::new(context).await?))
    }
}
