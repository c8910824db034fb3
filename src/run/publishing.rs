//! A writing run's part in one region: taking it over from the last holder, and publishing the change set.

use std::time::Duration;

use super::context::Context;
use super::job::Work;
use super::ownership;
use super::spec::writes_by_itself;
use super::step::SELECT;
use crate::coordination::ledger::{LastRun, RegionState, State};
use crate::coordination::{Lease, migration};
use crate::error::{Kind, Result};
use crate::history::{About, Head};
use crate::project::Override;
use crate::publish::{JobStep, Plan, Publication, Publisher, Purpose, Writer, Written, restore};
use crate::results::ChangeSet;
use crate::text;

const USUAL_TRANSACTION_BYTES: u64 = 256 << 20;
/// A transaction of up to this size fits in the heap that the gate never gives out.
const UNRESERVED_BYTES: u64 = 32 << 20;
/// How long a write waits for heap before it goes in batches.
const WAIT_FOR_HEAP: Duration = Duration::from_secs(60);

/// A region whose lease the run holds.
pub struct Publishing<'a> {
    context: &'a Context,
    lease: &'a Lease,
    /// The region's state when the run took it.
    found: RegionState,
    pub head: Head,
}

impl Context {
    /// All that the publisher needs to know of the job.
    pub(super) fn writer(&self) -> Result<Writer> {
        let step = |name| Ok((name, JobStep { query: self.fenced(name)?, is_edited: self.is_edited(name) }));
        let steps = self
            .shapes()
            .iter()
            .filter_map(|shape| shape.step)
            .map(|declared| step(declared.name))
            .collect::<Result<_>>()?;
        Ok(Writer { partition: self.partition(), steps, has_edited_selection: self.is_edited(SELECT) })
    }
}

impl<'a> Publishing<'a> {
    /// Brings the region to the present format, and finishes a write that its last holder left.
    pub async fn take_over(context: &'a Context, lease: &'a Lease) -> Result<Self> {
        context.data.catch_up().await?;
        context.step("history");
        let found = migration::migrated(&context.data, lease).await?;
        let publisher = Publisher { writer: context.writer()?, lease, bar: &context.bar, announce: &|_| {} };
        let head = publisher.head(&context.shapes(), &found).await?;
        let mut publishing = Self { context, lease, found, head };
        // A restore replaces whatever the write left.
        if publishing.found.state == State::Writing && context.run.restoration.is_none() {
            match publishing.finish().await {
                Err(error) if error.kind != Kind::Later => {
                    context.warn(format!(
                        "the last write cannot be finished, so this run replaces it: {}",
                        error.message
                    ));
                }
                outcome => outcome?,
            }
            publishing.head = publisher.head(&context.shapes(), &publishing.found).await?;
        }
        Ok(publishing)
    }

    /// Writes the rest of the result that the history ends with, if that is the one whose write broke off.
    async fn finish(&self) -> Result<()> {
        let (context, sheets) = (self.context, &self.head.sheets);
        let shapes = context.shapes();
        let is_recorded = shapes.iter().all(|shape| sheets.contains_key(&shape.sheet_name()));
        let Some(entry) = self.head.entry.as_ref().filter(|entry| is_recorded && entry.about.unnamed == 0)
        else {
            return Ok(());
        };
        let about = entry.about.clone();
        context.step("finish");
        let (mut set, _) =
            restore::change_set(&context.writer()?, &shapes, sheets, sheets, &|_, _| false).await?;
        let foreign = ownership::settle(context, &mut set, &self.head, true).await?;
        // The run that follows decides about others' values, as it does on any night.
        if !foreign.is_empty() {
            return Ok(());
        }
        if set.deltas.iter().any(|delta| delta.changes().next().is_some()) {
            tracing::info!("{}: finishing the write of run {}", context.target.region.name, about.run_id);
        }
        let state = if self.writing_steps().is_empty() { State::Complete } else { State::Writing };
        self.store(&set, Purpose::Finish, about, &self.found.last_run, state).await.map(drop)
    }

    /// The names of the job's steps that write by themselves.
    fn writing_steps(&self) -> Vec<String> {
        let (shapes, steps) =
            (self.context.shapes(), self.context.steps.iter().map(|step| &step.declaration));
        steps.filter(|step| writes_by_itself(step, &shapes)).map(|step| step.name.clone()).collect()
    }

    /// Publishes the results of `work`, and then lets it run the steps that write by themselves.
    pub async fn publish(&self, work: &mut dyn Work, mut set: ChangeSet) -> Result<ChangeSet> {
        let context = self.context;
        let (run, region) = (&context.run, &context.target.region.name);
        let writing_steps = self.writing_steps();
        let is_retired = context.partition().is_retired();
        if is_retired && !writing_steps.is_empty() && set.deltas.is_empty() && !run.request.force {
            context.warn(
                "this region is retired, but only the job's own steps know what they wrote, so that stays; \
                 remove it yourself, and then run this region with --force"
                    .into(),
            );
            return Ok(set);
        }
        // An edited step may store more of a group than it is given, so it gets every group each time.
        for delta in set.deltas.iter_mut().filter(|delta| delta.shape.is_groups()) {
            let is_edited = delta.shape.step.is_some_and(|step| context.is_edited(step.name));
            delta.items.iter_mut().for_each(|item| item.is_forced |= is_edited);
        }

        let restores = run.request.restore.as_ref().map(ToString::to_string);
        let about = About {
            run_id: run.presence.run_id.clone(),
            as_of: run.request.now(),
            restores,
            is_new_only: run.request.is_new_only,
            ..About::default()
        };
        let (purpose, last_run) = match &run.restoration {
            Some(restoration) => (Purpose::Restore, restoration.of(region).last_run.clone()),
            None if run.request.is_new_only => (
                Purpose::Run,
                LastRun { recipe: self.found.last_run.recipe.clone(), ..last_run(context, &set) },
            ),
            None => (Purpose::Run, LastRun { kept: work.kept_models(), ..last_run(context, &set) }),
        };
        let has_results = set.deltas.iter().any(|delta| delta.items.iter().any(|item| item.after.is_some()));
        let end = if is_retired && !has_results { State::Retired } else { State::Complete };
        let state = if writing_steps.is_empty() { end } else { State::Writing };
        let written = self.store(&set, purpose, about, &last_run, state).await?;
        work.note_written(context, &written);
        warn_of(context, &written, purpose);

        if !writing_steps.is_empty() {
            context.figures(|figures| figures.unguarded_steps = writing_steps);
            work.run_writing_steps(context, self.lease).await?;
            self.lease.write(&context.data, &self.lease.marking(end, &last_run, None)).await?;
        }
        Ok(set)
    }

    async fn store(
        &self,
        set: &ChangeSet,
        purpose: Purpose,
        about: About,
        last_run: &LastRun,
        state: State,
    ) -> Result<Written> {
        let context = self.context;
        let plan = &Plan::new(set, context.run.session.job.pace(&context.target)?);
        let at_once = purpose != Purpose::Finish && self.make_room(plan.bytes).await?;
        let announce = |step: &str| context.step(if purpose == Purpose::Finish { "finish" } else { step });
        let publisher = Publisher {
            writer: context.writer()?,
            lease: self.lease,
            bar: &context.bar,
            announce: &announce,
        };
        let publication = Publication { set, plan, head: &self.head, purpose, about, last_run, state };
        publisher.publish(&publication, at_once).await
    }

    /// Whether a write of this size can be one transaction. It reserves the heap for a large one at the gate.
    async fn make_room(&self, bytes: u64) -> Result<bool> {
        let Context { run, scope, .. } = self.context;
        let limit = run.session.project.config.transaction_memory;
        if bytes > limit.map_or(USUAL_TRANSACTION_BYTES, |size| size.as_u64()) {
            return Ok(false);
        }
        // Without a gate, the server itself refuses a transaction that is too large, which then goes in batches.
        let gate = if bytes > UNRESERVED_BYTES { self.context.gate_of_the_data().await } else { None };
        let Some(gate) = gate else { return Ok(true) };
        // A region that waited for more heap while it held some could wait for ever for one that does the same.
        if self.writing_steps().is_empty() {
            scope.free(false).await?;
        }
        self.context.step("memory");
        let reserving = scope.reserve(&gate, &self.context.data, bytes, WAIT_FOR_HEAP);
        Ok(matches!(tokio::time::timeout(WAIT_FOR_HEAP, reserving).await, Ok(Ok(()))))
    }
}

fn last_run(context: &Context, set: &ChangeSet) -> LastRun {
    let request = &context.run.request;
    LastRun {
        summary: set.summary.clone(),
        points: context.figures(|figures| figures.points),
        now: Some(request.now().to_rfc3339()),
        sets: request.sets.iter().map(Override::to_string).collect(),
        recipe: Some(context.recipe()),
        claims: context.run.session.job.results(&context.target.tenant.schema),
        kept: None,
    }
}

/// Warns of whatever the write has not done as planned.
fn warn_of(context: &Context, written: &Written, purpose: Purpose) {
    let warn = |count: u64, noun: &str, what: &str| {
        if count > 0 {
            context.warn(format!("{} {what}", text::plural(count, noun)));
        }
    };
    let has_step = context.shapes().iter().any(|shape| shape.step.is_some());
    let or_unmatched = if has_step { ", or write.cypher does not match them" } else { "" };
    let missed = format!(
        "not written: their nodes have been deleted, changed or moved since they were read{or_unmatched}"
    );
    warn(written.missed, "result", &missed);
    let unnamed = "on nodes that have no key or share one, so this run's result cannot be restored; `gdsrun audit` finds them";
    warn(written.unnamed, "result", unnamed);
    warn(
        written.lost_belongings,
        "relationship",
        "of yours not put back on restored groups, since the other end has gone",
    );
    if purpose == Purpose::Restore {
        warn(
            written.altered,
            "result",
            "not as they were, since the edited write.cypher has stored something else",
        );
    }
}
