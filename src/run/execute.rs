//! A whole run: every check that can fail early, and then the regions side by side.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::{DateTime, FixedOffset, Utc};
use futures_util::{StreamExt, TryStreamExt, future, stream};
use tracing::Instrument;

use super::activity::{self, Role};
use super::census::{Census, Strays};
use super::gate::Gate;
use super::hold::Hold;
use super::ledger::{self, Ledger};
use super::picture::Detail;
use super::report::{RegionReport, Report, peak_memory, seconds};
use super::step::{self, Step};
use super::{Session, Shard, Stop, connect_gds, explain, record, region};
use crate::db::Db;
use crate::error::{Error, Kind, Result};
use crate::project::{Override, Parameters, Region, Scheme, Target, Value};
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
    pub picture: Detail,
}

/// What a run's regions share.
pub struct Run {
    pub id: String,
    /// Who to name when a region is busy.
    pub holder: String,
    pub session: Arc<Session>,
    pub request: Request,
    pub stop: Stop,
    pub ledger: Ledger,
    /// `$now` and `$run_id`.
    pub parameters: Parameters,
    /// The member that takes the data's writes. These two pools are untagged, and outlive the regions'.
    pub data: Db,
    pub gds: Option<Db>,
    pub gate: Option<Gate>,
    pub presence: Vec<Hold>,
}

impl Request {
    /// `$now` and `$run_id`.
    pub fn parameters(&self, run_id: &str) -> Parameters {
        let now = self.as_of.unwrap_or_else(|| Utc::now().fixed_offset());
        Parameters::from([("now".into(), Value::DateTime(now)), ("run_id".into(), run_id.into())])
    }
}

impl Run {
    /// Each server that the run uses, once.
    pub fn servers(&self) -> impl Iterator<Item = &Db> {
        let data = (self.gds.is_none() || self.session.gds.is_some()).then_some(&self.data);
        data.into_iter().chain(&self.gds)
    }
}

/// An `Err` means that no region was started. A region's own failure is in the report.
pub async fn execute(session: &Arc<Session>, request: &Request, stop: &Stop) -> Result<Report> {
    let (start, started_at) = (Instant::now(), Utc::now());
    let (run, planned) = stop.guard(prepare(session, request, stop)).await?;
    let run = Arc::new(run);
    let span =
        tracing::info_span!("run", run_id = run.id, job = session.job.name(), tenant = session.tenant.name);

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
        run_id: run.id.clone(),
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
        record::finish(&run, &report).await;
    }
    future::join_all(run.presence.iter().map(Hold::release)).await;
    Ok(report)
}

async fn prepare(
    session: &Arc<Session>,
    request: &Request,
    stop: &Stop,
) -> Result<(Run, Vec<(Target, Vec<Step>)>)> {
    let Session { project, tenant, job, .. } = &**session;
    if session.gds.is_some() && !job.is_built_in() {
        return Err(Error::usage(format!(
            "the {} job projects from the store, so GDS must run there",
            job.name()
        ))
        .hint("leave out --gds-uri and GDS_URI"));
    }
    let (ledger, writes) = (session.ledger(), request.mode == Mode::Write);
    let stored = ledger.read(&session.data).await?;
    match ledger.check(&stored) {
        Err(refusal) if !writes => tracing::warn!("{}", refusal.message),
        Err(refusal) if !request.repartition => return Err(refusal),
        _ => {}
    }
    let regions = session.regions(if writes { &stored.regions } else { &[] }).await?;
    let mut asked = request.regions.clone();
    if request.repartition && !asked.is_empty() {
        let retired =
            regions.iter().filter(|region| matches!(region.extent, crate::project::Extent::Retired));
        asked.extend(retired.map(|region| region.name.clone()));
    }
    let mut regions = Region::choose(regions, &asked, &tenant.name)?;
    request.shard.inspect(|shard| shard.keep(&tenant.scheme, &mut regions));
    let mut planned = Vec::new();
    for region in regions {
        let target = project.target(job.name(), tenant, region, &request.sets)?;
        let steps = step::render(project, &**job, &target)?;
        planned.push((target, steps));
    }

    let needs_gds = job.declarations().iter().any(|step| step.on_gds);
    let gds = if needs_gds { Some(connect_gds(&session.data, session.gds.as_ref()).await?) } else { None };
    let mut seen = HashSet::new();
    let steps = planned.iter().flat_map(|(_, steps)| steps);
    let distinct: Vec<&Step> = steps.filter(|step| seen.insert(step.query.statement.text())).collect();
    // An account that may only read can plan a write no more than run it.
    let steps = distinct.into_iter().filter(|step| !step.declaration.writes || writes);
    let explaining = Vec::from_iter(steps.map(|step| {
        explain(gds.as_ref().filter(|_| step.declaration.on_gds).unwrap_or(&session.data), step)
    }));
    stream::iter(explaining).buffered(EXPLAINED_AT_ONCE).try_collect::<()>().await?;
    if writes {
        session.data.ensure(&[ledger::constraints(), job.constraints(&tenant.schema)].concat()).await?;
        ledger.store(&session.data, request.repartition).await?;
    }

    let id = activity::new_run_id();
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let budget = project.config.memory_budget.map(|size| size.as_u64());
    let mut run = Run {
        holder: format!("run {id} (process {} on {host})", std::process::id()),
        parameters: request.parameters(&id),
        id,
        session: session.clone(),
        request: request.clone(),
        stop: stop.clone(),
        ledger,
        data: session.data.one_member().await?,
        gate: match &gds {
            Some(gds) => Some(Gate::new(gds.clone(), budget).await?),
            None => None,
        },
        gds,
        presence: Vec::new(),
    };
    let mut tags = activity::tags(&run.id, Role::Presence, None);
    // Neo4j allows 2,048 characters of metadata.
    let short = |text: &str| Value::from(text.chars().take(300).collect::<String>());
    tags.extend(
        [("job", job.name()), ("tenant", &tenant.name), ("holder", &run.holder)]
            .map(|(key, text)| (key.into(), short(text))),
    );
    tags.insert("format".into(), ledger::FORMAT.into());
    tags.insert("regions".into(), short(&request.regions.join(", ")));
    run.presence = future::try_join_all(run.servers().map(|server| Hold::open(server, tags.clone()))).await?;
    if writes {
        record::start(&run, &planned).await?;
    }
    Ok((run, planned))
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
