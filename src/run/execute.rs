//! A whole run: every check that can fail early, and then the regions side by side.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use chrono::Utc;
use futures_util::{StreamExt, TryStreamExt, future, stream};
use itertools::Itertools;
use serde_json::json;
use tracing::Instrument;

use super::census::{Census, Strays};
use super::explain::explain;
use super::job::Job;
use super::report::{RegionReport, Report, seconds};
use super::request::{Mode, Request};
use super::restoration::Restoration;
use super::session::Session;
use super::shared::{Planned, Run};
use super::spec::{render_steps, stores_a_result, test_declarations};
use super::step::{self, Step};
use super::unknown::{self, Unknown};
use super::{access, idle, region};
use crate::coordination::ledger::{self, Entries};
use crate::coordination::{Ledger, Presence, models, record};
use crate::db::Db;
use crate::db::names::NameKind;
use crate::error::{Error, Kind, Result};
use crate::history::{Log, erasure};
use crate::process::peak_memory;
use crate::project::{Extent, Region, Scheme};
use crate::stop::Stop;
use crate::text;

const EXPLAINED_AT_ONCE: usize = 3;

/// Runs a job for one tenant. An `Err` means that no region was started. A region's own failure is in the
/// report.
pub async fn execute(
    job: &Arc<dyn Job>,
    session: &Arc<Session>,
    request: &Request,
    stop: &Stop,
) -> Result<Report> {
    let start = Instant::now();
    let started_at = Utc::now();
    let (run, planned) = stop.guard(prepare(session, request, stop)).await?;
    let run = Arc::new(run);
    let run_id = &run.presence.run_id;
    let span = tracing::info_span!("run", run_id, job = session.job.name(), tenant = session.tenant.name);

    let parallel = request.side_by_side();
    let regions = planned.into_iter().enumerate().map(|(number, planned)| {
        let run = &run;
        let span = span.clone();
        async move { (number, region::run(run, job, number, planned).await) }.instrument(span)
    });
    let regions = stream::iter(regions).buffer_unordered(parallel).collect::<Vec<_>>();
    let (mut regions, mut strays) = future::join(regions, survey(&run)).await;
    regions.sort_by_key(|(number, _)| *number);
    let regions: Vec<RegionReport> = regions.into_iter().map(|(_, report)| report).collect();

    if let Some(strays) = &mut strays {
        let seen: u64 = regions.iter().filter_map(|region| region.figures.invalid).sum();
        // The survey of drawn regions covers the whole tenant, but misses what a region has stamped meanwhile.
        let is_drawn = matches!(session.tenant.scheme, Scheme::Areas(_));
        strays.invalid = if is_drawn { strays.invalid.max(seen) } else { strays.invalid + seen };
        span.in_scope(|| strays.warn(&session.tenant.name));
    }
    let worst = regions.iter().filter_map(|region| Some(region.error.as_ref()?.kind)).max();
    let report = Report {
        run_id: run_id.clone(),
        job: session.job.name().into(),
        tenant: session.tenant.name.clone(),
        dry_run: request.mode != Mode::Write,
        started_at,
        seconds: seconds(start),
        peak_memory_bytes: peak_memory(),
        exit_status: worst.map_or(0, Kind::exit_status),
        outside: strays.map(|strays| strays.outside),
        invalid: strays.map(|strays| strays.invalid),
        regions,
    };
    // Nothing expires while runs fail, since one of the kept results may be needed to mend that.
    if request.mode == Mode::Write && report.exit_status == 0 {
        let expiring =
            erasure::expire(&run.presence.data, &run.ledger, session.project.config.keep_history.0);
        if let Err(error) = stop.guard(expiring).await {
            tracing::warn!(
                "the next run deletes the history that has expired, since this one cannot: {error}"
            );
        }
    }
    if request.mode == Mode::Write {
        record::finish(&run.presence, report.status().name(), report.exit_status, report.for_the_record())
            .await;
    }
    if request.mode != Mode::Plan && report.exit_status == 0 {
        // A dead run's projection that was still running at the start has become a graph by now.
        let _ = stop.guard(run.presence.collect_garbage(|_| false)).await;
        if let Some(gds) = &run.presence.gds {
            let _ = stop.guard(models::sweep(gds, None)).await;
        }
    }
    run.presence.release().await;
    Ok(report)
}

/// Renders and checks every region's steps, and then registers the run on the servers.
async fn prepare(session: &Arc<Session>, request: &Request, stop: &Stop) -> Result<(Run, Vec<Planned>)> {
    let Session { project, tenant, job, .. } = &**session;
    let writes = request.mode == Mode::Write;
    let is_restore = request.restore.is_some();
    let computes = !is_restore && !request.is_new_only;
    if request.is_new_only && !job.abilities().has_outlines() {
        return Err(Error::usage(format!(
            "--new-only places nodes in clusters or zones, and the {} job has neither",
            job.name()
        ))
        .hint("leave it out; snap takes only the pending events anyway"));
    }
    if session.connections.servers.gds.is_some() && job.abilities().is_users && !is_restore {
        return Err(Error::usage(format!(
            "the {} job projects from the store, so GDS must run there",
            job.name()
        ))
        .hint("leave out --gds-uri and GDS_URI"));
    }
    let ledger = session.ledger().await?;
    let entries = ledger.read(&session.data).await?;
    let mut planned = Vec::new();
    let declared = if matches!(request.mode, Mode::Write | Mode::Dry) && computes && !request.is_compared {
        test_declarations(project, &**job)
    } else {
        Vec::new()
    };
    let all_regions = find_regions(session, request, &ledger, &entries).await?;
    let region_count = all_regions.len();
    let mut regions = choose_regions(session, request, all_regions)?;
    let restoration = match &request.restore {
        Some(when) => Some(Restoration::read(session, when, &mut regions).await?),
        None => None,
    };
    for region in regions {
        let target = project.target(job.name(), tenant, region, &request.sets)?;
        let mut steps = if is_restore {
            let storing =
                job.declarations().into_iter().filter(|step| stores_a_result(step, &session.shapes()));
            storing.map(|step| step.render(project, &target)).collect::<Result<_>>()?
        } else {
            render_steps(project, &**job, &target)?
        };
        steps.retain(|step| computes || !step.declaration.on_gds);
        check_shown(request, &steps)?;
        // A retired region only has its result removed, which no test may hold up for ever.
        let tests = if matches!(target.region.extent, Extent::Retired) {
            Vec::new()
        } else {
            declared.iter().map(|test| test.render(project, &target)).collect::<Result<_>>()?
        };
        planned.push(Planned { target, steps, tests });
    }
    idle::mention(session, request, &planned);
    for mismatch in if is_restore { Vec::new() } else { session.mismatches().await? } {
        if mismatch.is_fatal && writes && !request.force {
            return Err(mismatch.error);
        }
        tracing::warn!("{}", mismatch.error);
    }

    let needs_gds = computes && job.declarations().iter().any(|step| step.on_gds);
    let budget = project.config.memory_budget.map(|size| size.as_u64());
    let (gds, gate) = if needs_gds {
        let (gds, gate) = session.connections.gds(tenant.database.as_deref(), budget).await?;
        (Some(gds), Some(gate))
    } else {
        (None, None)
    };
    explain_all(session, gds.as_ref(), &planned, request).await?;
    if writes {
        session.data.ensure(&[ledger::constraints(), job.constraints(&tenant.schema)].concat()).await?;
        ledger.store(&session.data, request.repartition).await?;
        access::index_regions(session, region_count).await?;
    }
    if access::is_small_tenant(session).await? {
        for region in &mut planned {
            region.target.is_read_by_tenant = true;
        }
    }

    let about = [("job", job.name()), ("tenant", &tenant.name), ("regions", &request.regions.join(", "))];
    let presence = Presence::show(session.data.one_member().await?, gds, &about).await?;
    if writes {
        let region = |Planned { target, steps, .. }: &Planned| {
            let (name, settings) = (&target.region.name, target.settings.all());
            json!({ "name": name, "settings": settings, "cypher_hash": step::fingerprint(steps) })
        };
        let keep = project.config.keep_runs.map(u32::from);
        record::start(&presence, &ledger, planned.iter().map(region).collect(), keep).await?;
    }
    let run = Run {
        parameters: request.parameters(&presence.run_id),
        session: session.clone(),
        request: request.clone(),
        stop: stop.clone(),
        presence: Arc::new(presence),
        is_repartitioned: ledger.check(&entries).is_err(),
        readings: Default::default(),
        ledger,
        entries,
        gate,
        holdings: (planned.len() >= access::MANY_REGIONS).then(Arc::default),
        restoration,
    };
    Ok((run, planned))
}

/// Refuses to show a step that the job does not take, or that writes.
fn check_shown(request: &Request, steps: &[Step]) -> Result<()> {
    let Some(show) = &request.show else { return Ok(()) };
    let reading =
        || steps.iter().filter(|step| !step.declaration.writes).map(|step| step.declaration.name.as_str());
    let Some(name) = &show.step else {
        if reading().next().is_none() {
            return Err(Error::usage("this job has no step that reads"));
        }
        return Ok(());
    };
    match steps.iter().find(|step| step.declaration.name == *name) {
        Some(step) if !step.declaration.writes => Ok(()),
        Some(_) => Err(Error::usage(format!("the step `{name}` writes, and `show` stores nothing"))
            .hint(text::suggest("", reading()))),
        None => Err(Error::usage(format!("with these settings the job takes no step `{name}`"))
            .hint(text::suggest(name, reading()))),
    }
}

/// The regions of the scheme, and those that have been retired.
async fn find_regions(
    session: &Session,
    request: &Request,
    ledger: &Ledger,
    entries: &Entries,
) -> Result<Vec<Region>> {
    let mut stored = entries.region_names();
    if request.restore.is_some() {
        // A region that has been retired since may have had a result then.
        stored =
            Log::of_ledger(&session.data, ledger).await?.into_keys().chain(stored).sorted().dedup().collect();
    }
    match ledger.check(entries) {
        Ok(()) if request.repartition && !stored.is_empty() => {
            tracing::info!("--repartition has no effect, since the regions are those of the last run");
        }
        Err(refusal) if request.mode == Mode::Write && !request.repartition => return Err(refusal),
        Err(refusal) if !request.repartition => {
            tracing::warn!("{}", refusal.message);
            stored.clear();
        }
        _ => {}
    }
    for name in ledger.abandoned(entries) {
        tracing::warn!("the last run wrote `{name}`, which these settings neither update nor remove");
    }
    session.regions(&stored).await
}

/// Keeps the regions that the request asks for.
fn choose_regions(session: &Session, request: &Request, mut regions: Vec<Region>) -> Result<Vec<Region>> {
    let is_retired = |region: &Region| matches!(region.extent, Extent::Retired);
    let mut asked = request.regions.clone();
    if request.is_new_only || asked.is_empty() && matches!(request.mode, Mode::Plan | Mode::Trial) {
        regions.retain(|region| !is_retired(region));
    }
    if request.repartition && !asked.is_empty() {
        asked.extend(regions.iter().filter(|region| is_retired(region)).map(|region| region.name.clone()));
    }
    let mut regions = Region::choose(regions, &asked, &session.tenant.name)?;
    if let Some(shard) = request.shard {
        shard.keep(&session.tenant.scheme, &mut regions);
    }
    Ok(regions)
}

/// Has the servers plan each distinct statement, and warns of the names in them that the database does not know.
async fn explain_all(
    session: &Session,
    gds: Option<&Db>,
    planned: &[Planned],
    request: &Request,
) -> Result<()> {
    let data = &session.data;
    let writes = request.mode == Mode::Write;
    let all = || planned.iter().flat_map(|planned| planned.steps.iter().chain(&planned.tests));
    let mut seen = HashSet::new();
    let mut steps: Vec<_> = all().filter(|step| seen.insert(step.query.statement.text())).collect();
    // A read-only account may not even `EXPLAIN` a write, so only a writing run checks the writing steps.
    steps.retain(|step| !step.declaration.writes || writes);
    let server = |step: &Step| if step.declaration.on_gds { gds.unwrap_or(data) } else { data };
    let explaining: Vec<_> = steps.iter().map(|step| explain(server(step), step)).collect();
    let missed: Vec<_> = stream::iter(explaining).buffered(EXPLAINED_AT_ONCE).try_collect().await?;

    let mut expected = unknown::written_names(all());
    expected.extend(unknown::result_names(&*session.job, &session.tenant.schema));
    for (step, missed) in steps.iter().zip(missed) {
        // An account that may not list the database's names goes without this warning.
        for found in unknown::warnings(data, step, &missed, &expected).await.unwrap_or_default() {
            let Unknown { kind, is_misspelt, warning } = found;
            // Such a step finds nothing, or too much, and that gives a result which no guard can tell from a right one.
            let needs_known_names = session.job.abilities().is_users && !session.shapes().is_empty();
            if writes && !request.force {
                if kind != NameKind::Property && needs_known_names {
                    return Err(warning);
                } else if is_misspelt {
                    return Err(Error { kind: Kind::Failed, ..warning });
                }
            }
            tracing::warn!("{warning}");
        }
    }
    Ok(())
}

/// Counts the nodes that lie in no region. That takes a pass over the whole tenant, so trials and runs of
/// only some regions skip it.
async fn survey(run: &Arc<Run>) -> Option<Strays> {
    let is_partial = (!run.request.regions.is_empty() || run.request.shard.is_some())
        && !matches!(run.session.tenant.scheme, Scheme::Whole);
    if is_partial || run.request.mode == Mode::Trial || run.restoration.is_some() {
        return None;
    }
    let run = run.clone();
    let survey = tokio::spawn(async move {
        let census = Census { session: &run.session, sets: &run.request.sets, of_the_run: &run.parameters };
        run.stop.guard(census.survey()).await
    });
    survey.await.ok()?.ok().map(|(_, strays)| strays)
}
