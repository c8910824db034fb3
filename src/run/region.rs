//! Runs one region: takes the lease, clears what dead runs left, runs the job, always cleans up, and reports.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracing::Instrument;

use super::context::Context;
use super::figures::{Memory, Room};
use super::job::{Job, Work};
use super::publishing::Publishing;
use super::report::{Notes, RegionReport, Status, seconds};
use super::request::Mode;
use super::restoring::Restoring;
use super::shared::{Planned, Run};
use super::step::{self};
use super::{guard, ownership, testing};
use crate::coordination::activity::{self, Activity, Role};
use crate::coordination::{Lease, Scope};
use crate::cypher::Value;
use crate::error::{Error, Kind, Result, Situation};
use crate::history::Head;
use crate::process::bug;
use crate::publish::belongings;
use crate::publish::guard::Removal;
use crate::results::{ChangeSet, Output};
use crate::{progress, text};

/// Runs the job on the region with this `number` in the run. A failure is recorded in the report.
pub async fn run(run: &Arc<Run>, job: &Arc<dyn Job>, number: usize, planned: Planned) -> RegionReport {
    let _slot = run.session.connections.slot().await;
    let Planned { target, steps, .. } = &planned;
    let start = Instant::now();
    let name = target.region.name.clone();
    let settings = target.settings.all();
    let cypher_hash = step::fingerprint(steps);
    let notes = Arc::new(Mutex::new(Notes::default()));

    let outcome = supervise(run, job, number, planned, &notes).await;
    let mut notes = std::mem::take(&mut *notes.lock().unwrap_or_else(PoisonError::into_inner));
    let status = match &outcome {
        Ok(_) if notes.figures.is_empty() => Status::Empty,
        Ok(_) => Status::Done,
        Err(error) if run.stop.reason().as_ref() == Some(error) => Status::Stopped,
        Err(error) if error.is(Situation::Busy) => Status::Busy,
        Err(_) => Status::Failed,
    };
    let known = notes.figures.all();
    let columns = run.request.columns().unwrap_or(job.columns());
    for &column in columns.iter().filter(|&&column| !known.contains_key(column)) {
        notes.figures.of_the_job.insert(column.into(), Value::Null);
    }
    let (output, error) = match outcome {
        Ok(output) => (notes.shown.take().map_or(output, Output::from), None),
        Err(error) => (Output::default(), Some(error)),
    };
    match &error {
        Some(_) if status == Status::Stopped => {}
        Some(error) => tracing::error!("{name}: {error}"),
        None if run.request.mode == Mode::Plan || run.request.show.is_some() => {}
        None => tracing::info!("{name}: {} in {:.1} s", status.name(), seconds(start)),
    }
    let Notes { figures, warnings, clock, .. } = notes;
    RegionReport {
        name,
        status,
        figures,
        seconds: seconds(start),
        steps: clock.stop(),
        settings,
        cypher_hash,
        warnings,
        error,
        output,
    }
}

/// Runs the job in a task of its own, then ends the scope and releases the lease whatever the outcome.
async fn supervise(
    run: &Arc<Run>,
    job: &Arc<dyn Job>,
    number: usize,
    Planned { target, steps, tests }: Planned,
    notes: &Arc<Mutex<Notes>>,
) -> Result<Output> {
    let bar = progress::spinner(target.region.name.replace(char::is_control, " ")).with_message("lease");
    let presence = &run.presence;
    let name = &target.region.name;
    let region = text::digest(run.ledger.region_key(name));
    let lease = run.stop.guard(enter(run, number, name, &region)).await?;

    let mut tags = activity::tags(&presence.run_id, Role::Work, Some(number));
    tags.insert("region".into(), region.into());
    tags.extend(lease.iter().flat_map(|lease| lease.tags()));
    let scope = Arc::new(Scope::new(presence.clone(), number));
    let context = Context {
        target,
        data: run.session.data.tagged(tags.clone())?,
        gds: presence.gds.as_ref().unwrap_or(&presence.data).tagged(tags)?,
        bar: bar.clone(),
        steps,
        tests,
        run: run.clone(),
        scope: scope.clone(),
        notes: notes.clone(),
    };
    // The job gets its own task, so that a panic ends only the job, and stopping it closes its connections.
    let job = job.clone();
    let held = lease.clone();
    let task = tokio::spawn(
        async move { work_while_entitled(&*job, &context, held.as_deref()).await }.in_current_span(),
    );
    let outcome = task.await.unwrap_or_else(|cause| Err(bug(cause)));

    notes.lock().unwrap_or_else(PoisonError::into_inner).clock.start("cleanup");
    bar.set_message("cleanup");
    let cleaned = scope.end(outcome.is_err()).await;
    if let Some(lease) = lease {
        lease.release().await;
    }
    match (outcome, cleaned) {
        (Ok(output), Ok(())) => Ok(output),
        (Ok(_), Err(cause)) => Err(cause),
        (Err(error), cleaned) => {
            if let Err(cause) = cleaned {
                tracing::warn!("{cause}");
            }
            Err(blame_the_server(run, error).await)
        }
    }
}

/// Takes the lease if the run writes, and removes what dead runs have left. Of their statements, it waits
/// only for those in this `region`.
async fn enter(run: &Run, number: usize, name: &str, region: &str) -> Result<Option<Arc<Lease>>> {
    let lease = match run.request.mode {
        Mode::Plan => return Ok(None),
        Mode::Write => Some(Lease::take(&run.presence, &run.ledger, number, name, run.request.wait).await?),
        Mode::Trial | Mode::Dry => None,
    };
    if !run.presence.was_just_clean().await {
        run.presence.collect_garbage(|other: &Activity| other.region.as_deref() == Some(region)).await?;
    }
    Ok(lease.map(Arc::new))
}

/// Does the work, but abandons it as soon as the run is stopped, or has lost its presence or its lease.
async fn work_while_entitled(job: &dyn Job, context: &Context, lease: Option<&Lease>) -> Result<Output> {
    let lease_lost = async {
        match lease {
            Some(lease) => lease.lost().await,
            None => std::future::pending().await,
        }
    };
    tokio::select! {
        biased;
        outcome = context.run.stop.guard(Box::pin(work(job, context, lease))) => match outcome {
            Err(error) if error.is(Situation::Shown) => Ok(Output::default()),
            outcome => outcome,
        },
        error = context.run.presence.lost() => Err(error),
        error = lease_lost => Err(error),
    }
}

/// Takes the job through estimate, memory gate, computation, tests, guards and publishing.
async fn work(job: &dyn Job, context: &Context, lease: Option<&Lease>) -> Result<Output> {
    let run = &context.run;
    let publishing = match lease {
        Some(lease) => Some(Box::pin(Publishing::take_over(context, lease)).await?),
        None => None,
    };
    let mut work: Box<dyn Work> = match &run.restoration {
        Some(_) => Box::new(Restoring),
        None => job.estimate(context).await?,
    };
    let needed = work.bytes();
    context.figures(|figures| figures.memory = Some(Memory { needed, room: None }));
    let bytes = needed.unwrap_or(0);
    if run.request.mode == Mode::Plan {
        if let Some(gate) = &run.gate {
            let room = Some(Room { free: gate.free().await?, capacity: gate.capacity() });
            context.figures(|figures| figures.memory = Some(Memory { needed, room }));
            if let Err(refusal) = gate.check_capacity(bytes) {
                context.warn(refusal.to_string());
            }
        }
        return Ok(Output::default());
    }
    if bytes > 0
        && let Some(gate) = &run.gate
    {
        context.step("memory");
        context.scope.reserve(gate, &context.gds, bytes, run.request.wait).await?;
    }
    let mut set = work.compute(context).await?;
    // The largest futures are boxed, since an unoptimised build copies each onto the stack several times.
    Box::pin(review(context, &*work, &mut set, publishing.as_ref().map(|publishing| &publishing.head)))
        .await?;
    let set = match &publishing {
        Some(publishing) => Box::pin(publishing.publish(&mut *work, set)).await?,
        None => set,
    };
    Ok(work.output(context, set))
}

/// Leaves only the job's own values in a change set, and has the tests and the guards judge it. A run that holds no lease
/// has not read the `head` of the history yet.
async fn review(context: &Context, work: &dyn Work, set: &mut ChangeSet, head: Option<&Head>) -> Result<()> {
    // A trial is not compared with the stored result, so it changes nothing.
    if context.is_trial() || set.deltas.is_empty() {
        return testing::run(context, work, set).await;
    }
    context.step("compare");
    let head = match head {
        Some(head) => head,
        None => &Head::read(&context.data, &context.region_key(), &context.target.region.name).await?,
    };
    let is_restore = context.run.restoration.is_some();
    let foreign = ownership::settle(context, set, head, is_restore).await?;
    work.note_pending(context, set);
    let removal = Removal::of(set.of_members());
    context.figures(|figures| figures.removal = Some(removal));
    for warning in belongings::warnings(&context.partition(), set).await? {
        context.warn(warning);
    }
    if is_restore {
        for foreign in foreign {
            context.warn(format!(
                "there are {foreign}; they are replaced where the result had a value, and otherwise stay"
            ));
        }
        return Ok(());
    }
    testing::run(context, work, set).await?;
    guard::enforce(context, set, head, &foreign).await
}

/// Marks a failure as temporary if the run has lost its presence. Any other run may then have dropped its
/// graphs, so the failure says nothing about the job's Cypher.
async fn blame_the_server(run: &Run, error: Error) -> Error {
    if error.kind != Kind::Failed || run.stop.reason().is_some() {
        return error;
    }
    match tokio::time::timeout(Duration::from_secs(2), run.presence.is_intact()).await {
        Ok(false) => {
            Error { kind: Kind::Later, ..error.within("the server has restarted, or has ended this run") }
        }
        _ => error,
    }
}
