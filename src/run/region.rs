//! One region of a run: take the lease, clear what dead runs left, run the job, always clean up, report.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracing::Instrument;

use super::activity::{self, Role};
use super::context::bug;
use super::execute::Run;
use super::picture::Picture;
use super::report::{Notes, RegionReport, Status, seconds};
use super::scope::Scope;
use super::step::{self, Step};
use super::{Context, Lease, Mode, cleanup};
use crate::error::{Error, Kind, Result};
use crate::project::{Extent, Target, Value};
use crate::{progress, text};

pub async fn run(run: &Arc<Run>, number: usize, target: Target, steps: Vec<Step>) -> RegionReport {
    let start = Instant::now();
    let (name, settings) = (target.region.name.clone(), target.settings.all());
    let cypher_hash = step::fingerprint(&steps);
    let notes = Arc::new(Mutex::new(Notes::default()));

    let outcome = supervise(run, number, target, steps, &notes).await;
    let mut notes = std::mem::take(&mut *notes.lock().unwrap_or_else(PoisonError::into_inner));
    notes.step(None);
    let status = match &outcome {
        Ok(_) if notes.is_empty() => Status::Empty,
        Ok(_) => Status::Done,
        Err(error) if run.stop.reason().as_ref() == Some(error) => Status::Stopped,
        Err(error) if error.is_busy() => Status::Busy,
        Err(_) => Status::Failed,
    };
    for &column in run.session.job.columns() {
        notes.figures.entry(column.into()).or_insert(Value::Null);
    }
    let (picture, error) =
        outcome.map_or_else(|error| (Picture::default(), Some(error)), |picture| (picture, None));
    match &error {
        Some(_) if status == Status::Stopped => {}
        Some(error) => tracing::error!("{name}: {error}"),
        None if run.request.mode == Mode::Plan => {}
        None => tracing::info!("{name}: {} in {:.1} s", status.name(), seconds(start)),
    }
    let Notes { figures, warnings, steps, .. } = notes;
    RegionReport {
        name,
        status,
        figures,
        seconds: seconds(start),
        steps,
        settings,
        cypher_hash,
        warnings,
        error,
        picture,
    }
}

async fn supervise(
    run: &Arc<Run>,
    number: usize,
    target: Target,
    steps: Vec<Step>,
    notes: &Arc<Mutex<Notes>>,
) -> Result<Picture> {
    let bar = progress::spinner(target.region.name.replace(char::is_control, " ")).with_message("lease");
    let lease = run.stop.guard(enter(run, number, &target.region.name)).await?;

    let mut tags = activity::tags(&run.id, Role::Work, Some(number));
    tags.extend(lease.iter().map(|lease| ("lease".into(), (&lease.tag).into())));
    let scope = Arc::new(Scope::new(&run.id, number));
    let context = Context {
        target,
        data: run.session.data.tagged(tags.clone())?,
        gds: run.gds.as_ref().unwrap_or(&run.data).tagged(tags)?,
        bar: bar.clone(),
        steps,
        run: run.clone(),
        scope: scope.clone(),
        notes: notes.clone(),
    };
    // Its own task, so that a panic ends only the job, and stopping it closes its connections.
    let (stop, held) = (run.stop.clone(), lease.clone());
    let task =
        tokio::spawn(async move { stop.guard(work(&context, held.as_deref())).await }.in_current_span());
    let outcome = task.await.unwrap_or_else(|cause| Err(bug(cause)));

    notes.lock().unwrap_or_else(PoisonError::into_inner).step(Some("cleanup"));
    bar.set_message("cleanup");
    let cleaned = scope.end(run, outcome.is_err()).await;
    if let Some(lease) = lease {
        lease.release().await;
    }
    match (outcome, cleaned) {
        (Ok(picture), cleaned) => cleaned.map(|()| picture),
        (Err(error), cleaned) => {
            if let Err(cause) = cleaned {
                tracing::warn!("{cause}");
            }
            Err(excuse(run, error).await)
        }
    }
}

async fn enter(run: &Run, number: usize, region: &str) -> Result<Option<Arc<Lease>>> {
    if run.request.mode == Mode::Plan {
        return Ok(None);
    }
    let lease = match run.request.mode {
        Mode::Write => Some(Arc::new(Lease::take(run, number, region).await?)),
        _ => None,
    };
    for server in run.servers() {
        let has_gds = run.gds.as_ref().is_some_and(|gds| std::ptr::eq(gds, server));
        let swept = cleanup::sweep(server, has_gds, None).await?;
        if !swept.graphs.is_empty() {
            tracing::info!("Dropped {} that dead runs had left", text::plural(swept.graphs.len(), "graph"));
        }
    }
    Ok(lease)
}

async fn work(context: &Context, lease: Option<&Lease>) -> Result<Picture> {
    let run = &context.run;
    let mut work = run.session.job.estimate(context).await?;
    let bytes = work.bytes();
    context.note("memory_needed", bytes);
    if run.request.mode == Mode::Plan {
        if let Some(gate) = &run.gate {
            context.note("memory_free", gate.free().await?);
            context.note("memory_capacity", gate.capacity());
            gate.check_capacity(bytes).unwrap_or_else(|refusal| context.warn(refusal.to_string()));
        }
        return Ok(Picture::default());
    }
    if let Some(gate) = run.gate.as_ref().filter(|_| bytes > 0) {
        context.step("memory");
        let _ = context
            .scope
            .reservation
            .set(gate.admit(&run.id, context.scope.number, bytes, run.request.wait).await?);
    }
    work.compute(context).await?;
    if let Some(lease) = lease {
        lease.mark(&context.data, "writing").await?;
        work.write(context, lease).await?;
        let retired = matches!(context.target.region.extent, Extent::Retired);
        lease.mark(&context.data, if retired { "retired" } else { "complete" }).await?;
    }
    Ok(if context.wants_picture() { work.picture(run.request.picture) } else { Picture::default() })
}

/// Without its presence a run's graphs are anyone's to drop, so a failure then says nothing about its Cypher.
async fn excuse(run: &Run, error: Error) -> Error {
    let present = async {
        futures_util::future::join_all(run.presence.iter().map(|hold| hold.is_intact()))
            .await
            .contains(&false)
    };
    let suspect = error.kind == Kind::Failed && run.stop.reason().is_none();
    match suspect && tokio::time::timeout(Duration::from_secs(2), present).await.unwrap_or(false) {
        true => {
            Error { kind: Kind::Later, ..error.within("the server has restarted, or has ended this run") }
        }
        false => error,
    }
}
