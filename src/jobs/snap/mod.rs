//! The snap job, which joins each event to its nearest road node or segment.
//!
//! `work` drives a region. It reads `events` in pages and tiles, fetches each tile's `roads`, and finds the
//! `nearest` one for each event, or has `segments` match the whole page. The runner stores the `snapped` events, and stamps each with the run's id. The
//! next run takes the events that have no stamp, and those whose link is missing or no longer fits.

mod events;
mod export;
mod figures;
mod nearest;
mod roads;
mod segments;
mod settings;
mod snapped;
mod work;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

use self::settings::{
    EVENT_LABEL, NAME, Onto, ROAD_COLUMNS, ROAD_LABEL, ROAD_LOCATION, SNAP_RUN_ID, SnapSettings,
};
use crate::db::indexes::Wanted;
use crate::error::{Error, Result};
use crate::project::catalog::Definition;
use crate::project::{Override, Project, Schema, Target};
use crate::publish::Pace;
use crate::results::{Kind, Nodes, Shape};
use crate::run::step::{Declaration, Step};
use crate::run::{Abilities, Context, Drawing, Export, Exported, Job, JobSpec, Work};
use crate::spatial::{self, selection};

struct Snap;

pub fn job() -> (Definition, Arc<dyn Job>) {
    (settings::definition(), Arc::new(Snap))
}

impl JobSpec for Snap {
    fn name(&self) -> &str {
        NAME
    }

    fn abilities(&self) -> Abilities {
        Abilities::drawing(Drawing::Points)
    }

    fn declarations(&self) -> Vec<Declaration> {
        vec![
            selection::declaration(selection::COLUMNS),
            Declaration::new("roads").takes(&[("boxes", "LIST<LIST<FLOAT>>")]).returns(ROAD_COLUMNS),
            spatial::roads::declaration(),
            Declaration::new("write").writes().returns(&["written"]).takes(&[
                ("nodes", "LIST<INTEGER>"),
                ("keys", "LIST<ANY>"),
                ("roads", "LIST<INTEGER>"),
                ("road_keys", "LIST<ANY>"),
                ("metres", "LIST<FLOAT>"),
                ("feet", "LIST<POINT>"),
                ("other_keys", "LIST<ANY>"),
            ]),
        ]
    }

    fn steps(&self, _: &Project, target: &Target) -> Result<Vec<Declaration>> {
        let idle = match target.settings.typed::<SnapSettings>()?.to {
            Onto::Node => spatial::roads::EDGES,
            Onto::Segment => "roads",
        };
        Ok(self.declarations().into_iter().filter(|step| step.name != idle).collect())
    }

    fn check_steps(&self, target: &Target, steps: &[Step]) -> Result<()> {
        let mut writing =
            steps.iter().filter(|step| step.declaration.writes).map(|step| &step.query.statement);
        match writing.find(|statement| !statement.uses("feet")) {
            Some(statement) if target.settings.typed::<SnapSettings>()?.to == Onto::Segment => {
                Err(Error::usage("this step does not store where an event meets its segment")
                    .within(statement.file())
                    .hint("add `foot: $feet[i], other_key: $other_keys[i]` to the relationship's properties"))
            }
            _ => Ok(()),
        }
    }

    fn acts_on(&self, setting: &str, target: &Target) -> bool {
        target.settings.own().contains_key(setting)
    }

    fn shapes(&self, schema: &Schema) -> Vec<Shape> {
        let nearest = Kind::Nearest {
            stamp: schema.name(SNAP_RUN_ID).into(),
            name: schema.name("snapped_to").into(),
            to: Nodes::new(schema.name(ROAD_LABEL), schema.name("road_key")),
        };
        let events = Nodes::new(schema.name(EVENT_LABEL), &schema.key);
        vec![
            Shape::new(events, nearest)
                .written_by("write", &["roads", "road_keys", "metres", "feet", "other_keys"]),
        ]
    }

    fn pace(&self, target: &Target) -> Result<Pace> {
        let SnapSettings { batch_size, pause_ms, .. } = target.settings.typed()?;
        Ok(Pace { batch_size, pause: Duration::from_millis(pause_ms) })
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

    async fn export(&self, export: &Export<'_>) -> Result<Exported> {
        export::tables(export).await
    }
}
