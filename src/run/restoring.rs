//! A restore's work on one region, which takes the place of the job's own.

use async_trait::async_trait;

use super::context::Context;
use super::job::{Rows, Work};
use crate::error::Result;
use crate::history::Head;
use crate::publish::{Written, restore};
use crate::results::{ChangeSet, Output};

pub struct Restoring;

#[async_trait]
impl Work for Restoring {
    fn bytes(&self) -> Option<u64> {
        Some(0)
    }

    async fn compute(&mut self, context: &Context) -> Result<ChangeSet> {
        let Some(restoration) = &context.run.restoration else { return Ok(ChangeSet::default()) };
        let region = &context.target.region.name;
        let past = restoration.of(region);
        context.step("compare");
        let head = Head::read(&context.data, &context.region_key(), region).await?;
        let room = context.room_for_rows(head.entry.map_or(0, |entry| entry.about.size()), 1).await?;
        let mut writer = context.writer()?;
        writer.partition.packs_results = room.is_some();
        let (shapes, is_anothers) = (context.shapes(), restoration.is_anothers(region));
        let (set, gone) =
            restore::change_set(&writer, &shapes, &past.sheets, &head.sheets, &is_anothers).await?;
        if let Some(room) = room {
            room.hold.release().await;
        }

        let results =
            set.of_members().flat_map(|delta| delta.items.iter().filter(|item| delta.is_result(item.after)));
        context.note("restored_run", past.entry.as_ref().map(|entry| &entry.about.run_id));
        context.note("results", results.count());
        context.note("gone", gone);
        Ok(set)
    }

    fn note_pending(&self, context: &Context, set: &ChangeSet) {
        context.note("written", if context.writes() { 0 } else { set.counts().0 });
    }

    fn rows<'a>(&'a self, _: &'a ChangeSet) -> Rows<'a> {
        Box::new(std::iter::empty())
    }

    fn note_written(&mut self, context: &Context, written: &Written) {
        context.note("written", written.set);
    }

    fn output(self: Box<Self>, _: &Context, _: ChangeSet) -> Output {
        Output::default()
    }
}
