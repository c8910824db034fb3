//! A whole run: every check that can fail early, and then the regions side by side.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use chrono::{DateTime, FixedOffset, Utc};
use futures_util::{StreamExt, TryStreamExt, future, stream};
use serde_json::json;
use tracing::Instrument;

use super::census::{Census, Strays};
use super::report::{RegionReport, Report, seconds};
use super::step::{self, Step};
use super::{Session, Shard, connect_gds, explain, idle, region, unknown};
use crate::coordination::ledger::{self, Entries};
use crate::coordination::{Gate, Ledger, Presence, record};
use crate::cypher::{Parameters, Value};
use crate::db::Db;
use crate::error::{Error, Kind, Result};
use crate::process::peak_memory;
use crate::project::{Extent, Override, Region, Scheme, Target};
use crate::results::picture::Detail;
use crate::stop::Stop;
use crate::text;

const EXPLAINED_AT_ONCE: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Read and estimate.
    Plan,
    /// Compute too, but compare with nothing that is stored.
    Trial,
    /// All but the write.
    Dry,
    #[default]
    Write,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub mode: Mode,
    /// Empty for all.
    pub regions: Vec<String>,
    pub shard: Option<Shard>,
    pub sets: Vec<Override>,
    pub parallel: Option<usize>,
    /// How long a region queues for its lease, and for memory.
    pub wait: Duration,
    pub as_of: Option<DateTime<FixedOffset>>,
    pub repartition: bool,
    /// Write even what the removal guard, or a setting that fits no stored node, speaks against.
    pub force: bool,
    pub picture: Detail,
}

/// What a run's regions share.
pub struct Run {
    pub session: Arc<Session>,
    pub request: Request,
    pub stop: Stop,
    pub presence: Arc<Presence>,
    pub ledger: Ledger,
    /// What the ledger held when the run began.
    pub entries: Entries,
    /// `$now` and `$run_id`.
    pub parameters: Parameters,
    pub gate: Option<Gate>,
}

/// A region, and the steps that the job takes there.
type Planned = (Target, Vec<Step>);

impl Request {
    /// `$now` and `$run_id`.
    pub fn parameters(&self, run_id: &str) -> Parameters {
        Parameters::from([("now".into(), Value::DateTime(self.now())), ("run_id".into(), run_id.into())])
    }

    /// Without `--as-of`, all runs of one process see the time at which the first began.
    pub fn now(&self) -> DateTime<FixedOffset> {
        static FIRST_START: LazyLock<DateTime<Utc>> = LazyLock::new(Utc::now);
        self.as_of.unwrap_or_else(|| FIRST_START.fixed_offset())
    }
}

/// An `Err` means that no region was started. A region's own failure is in the report.
pub async fn execute(session: &Arc<Session>, request: &Request, stop: &Stop) -> Result<Report> {
    let (start, started_at) = (Instant::now(), Utc::now());
    let (run, planned) = stop.guard(prepare(session, request, stop)).await?;
    let run = Arc::new(run);
    let run_id = &run.presence.run_id;
    let span = tracing::info_span!("run", run_id, job = session.job.name(), tenant = session.tenant.name);

    let parallel = request.parallel.unwrap_or_else(|| rayon::current_num_threads().clamp(2, 4));
    let regions = planned.into_iter().enumerate().map(|(number, (target, steps))| {
        let (run, span) = (&run, span.clone());
        async move { (number, region::run(run, number, target, steps).await) }.instrument(span)
    });
    let regions = stream::iter(regions).buffer_unordered(parallel).collect::<Vec<_>>();
    let (mut regions, strays) = future::join(regions, survey(&run)).await;
    regions.sort_by_key(|(number, _)| *number);
    let regions: Vec<RegionReport> = regions.into_iter().map(|(_, report)| report).collect();

    let strays = strays.map(|mut strays| {
        let seen: u64 = regions.iter().filter_map(|region| region.count("invalid")).sum();
        // The survey of drawn regions covers the whole tenant, but misses what a region has stamped meanwhile.
        let is_drawn = matches!(session.tenant.scheme, Scheme::Areas(_));
        strays.invalid = if is_drawn { strays.invalid.max(seen) } else { strays.invalid + seen };
        span.in_scope(|| strays.warn(&session.tenant.name));
        strays
    });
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
    if request.mode == Mode::Write {
        record::finish(&run.presence, report.status().name(), report.exit_status, json!(report.regions))
            .await;
    }
    if request.mode != Mode::Plan && report.exit_status == 0 {
        // A dead run's projection that was still running at the start has become a graph by now.
        let _ = stop.guard(run.presence.collect_garbage(|_| false)).await;
    }
    run.presence.release().await;
    Ok(report)
}

async fn prepare(session: &Arc<Session>, request: &Request, stop: &Stop) -> Result<(Run, Vec<Planned>)> {
    let Session { project, tenant, job, .. } = &**session;
    let writes = request.mode == Mode::Write;
    if session.gds.is_some() && !job.is_built_in() {
        return Err(Error::usage(format!(
            "the {} job projects from the store, so GDS must run there",
            job.name()
        ))
        .hint("leave out --gds-uri and GDS_URI"));
    }
    let ledger = session.ledger().await?;
    let entries = ledger.read(&session.data).await?;
    let mut planned = Vec::new();
    for region in choose_regions(session, request, &ledger, &entries).await? {
        let target = project.target(job.name(), tenant, region, &request.sets)?;
        let steps = step::render(project, &**job, &target)?;
        planned.push((target, steps));
    }
    idle::mention(session, request, &planned);
    for mismatch in session.mismatches().await? {
        if mismatch.is_fatal && writes && !request.force {
            return Err(mismatch.error);
        }
        tracing::warn!("{}", mismatch.error);
    }

    let needs_gds = job.declarations().iter().any(|step| step.on_gds);
    let gds = if needs_gds { Some(connect_gds(&session.data, session.gds.as_ref()).await?) } else { None };
    explain_all(&session.data, gds.as_ref(), &planned, writes).await?;
    if writes {
        session.data.ensure(&[ledger::constraints(), job.constraints(&tenant.schema)].concat()).await?;
        ledger.store(&session.data, request.repartition).await?;
    }

    let budget = project.config.memory_budget.map(|size| size.as_u64());
    let gate = match &gds {
        Some(gds) => Some(Gate::new(gds.clone(), budget).await?),
        None => None,
    };
    let about = [("job", job.name()), ("tenant", &tenant.name), ("regions", &request.regions.join(", "))];
    let presence = Presence::show(session.data.one_member().await?, gds, &about).await?;
    if writes {
        let region = |(target, steps): &Planned| {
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
        ledger,
        entries,
        gate,
    };
    Ok((run, planned))
}

/// The regions that the request asks for, among those of the scheme and those that have been retired.
async fn choose_regions(
    session: &Session,
    request: &Request,
    ledger: &Ledger,
    entries: &Entries,
) -> Result<Vec<Region>> {
    let mut stored = entries.region_names();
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
    let mut regions = session.regions(&stored).await?;
    let is_retired = |region: &Region| matches!(region.extent, Extent::Retired);
    let mut asked = request.regions.clone();
    if asked.is_empty() && matches!(request.mode, Mode::Plan | Mode::Trial) {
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
async fn explain_all(data: &Db, gds: Option<&Db>, planned: &[Planned], writes: bool) -> Result<()> {
    let all = || planned.iter().flat_map(|(_, steps)| steps);
    let mut seen = HashSet::new();
    let mut steps = Vec::from_iter(all().filter(|step| seen.insert(step.query.statement.text())));
    // An account that may only read can plan a write no more than run it.
    steps.retain(|step| !step.declaration.writes || writes);
    let server = |step: &Step| gds.filter(|_| step.declaration.on_gds).unwrap_or(data);
    let explaining = Vec::from_iter(steps.iter().map(|step| explain(server(step), step)));
    let missed: Vec<_> = stream::iter(explaining).buffered(EXPLAINED_AT_ONCE).try_collect().await?;

    let expected = unknown::written_names(all());
    for (step, missed) in steps.iter().zip(missed) {
        // An account that may not list the database's names goes without this warning.
        for warning in unknown::warnings(data, step, &missed, &expected).await.unwrap_or_default() {
            tracing::warn!("{warning}");
        }
    }
    Ok(())
}

/// Counts what lies in no region, which takes a pass over the whole tenant: too much for a run of one region.
async fn survey(run: &Arc<Run>) -> Option<Strays> {
    let is_partial = (!run.request.regions.is_empty() || run.request.shard.is_some())
        && !matches!(run.session.tenant.scheme, Scheme::Whole);
    if is_partial || run.request.mode == Mode::Trial {
        return None;
    }
    let run = run.clone();
    let survey = tokio::spawn(async move {
        let census = Census { session: &run.session, sets: &run.request.sets, of_the_run: &run.parameters };
        run.stop.guard(census.survey()).await
    });
    survey.await.ok()?.ok().map(|(_, strays)| strays)
}

impl Strays {
    pub fn warn(&self, tenant: &str) {
        if self.outside > 0 {
            tracing::warn!("{tenant}: {} in no region", text::plural(self.outside, "point"));
        }
        if self.invalid > 0 {
            tracing::warn!("{tenant}: {} without a usable position", text::plural(self.invalid, "node"));
        }
    }
}
