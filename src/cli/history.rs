//! `gdsrun history`, which lists the runs that changed a result, tells the story of a node or a group, and forgets.

use std::cmp::Reverse;
use std::process::ExitCode;

use chrono::{DateTime, FixedOffset, Utc};
use serde::Serialize;
use serde_json::json;

use super::global::Global;
use super::{connection, print, subject};
use crate::coordination::{Lease, Ledger, Presence};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::history::story::{self, Event, Subject};
use crate::history::{Entry, Origin, Sheet, erasure};
use crate::project::{NO_TENANT, Region};
use crate::results::Shape;
use crate::run::Session;
use crate::run::past::History;
use crate::{jobs, text};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("question").args(["key", "id", "forget", "forget_all"]))]
pub struct Args {
    /// The job: cluster, zones, snap, or one of your own [default: cluster; to forget, every job]
    job: Option<String>,
    /// The tenant whose history to show
    #[arg(long)]
    tenant: Option<String>,
    /// Only this region; repeat it for several
    #[arg(long = "region", value_name = "REGION", conflicts_with_all = ["forget", "forget_all"])]
    regions: Vec<String>,
    /// Tell the story of the node with this key
    #[arg(long)]
    key: Option<String>,
    /// Tell the story of the cluster, zone or community with this id
    #[arg(long)]
    id: Option<String>,
    /// Erase this key from the history, for good
    #[arg(long, value_name = "KEY")]
    forget: Option<String>,
    /// Erase the tenant's whole history, for good; the stored results stay
    #[arg(long)]
    forget_all: bool,
    /// To forget, wait up to this long, such as 10m, for a busy region before exiting 75
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    wait: Option<std::time::Duration>,
    #[command(flatten)]
    connection: connection::Args,
}

/// One run that changed the result, in all its regions.
#[derive(Serialize)]
struct Run {
    run_id: String,
    as_of: DateTime<FixedOffset>,
    recorded_at: DateTime<Utc>,
    /// The run id or the date that it went back to, if it was a restore.
    restores: Option<String>,
    regions: Vec<RunInRegion>,
}

#[derive(Serialize)]
struct RunInRegion {
    name: String,
    written: u64,
    removed: u64,
    /// How many nodes and pairs had a result afterwards.
    size: u64,
    /// Whether this is a result that was found stored when the history began.
    found_stored: bool,
    can_be_restored: bool,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    if args.forget.is_some() || args.forget_all {
        forget(&args, global).await?;
        return Ok(ExitCode::SUCCESS);
    }
    let job = args.job.as_deref().unwrap_or(jobs::DEFAULT_JOB);
    let (_, session) = subject::stored(global, job, args.tenant.as_deref(), &args.connection).await?;
    let history = History::read(&session).await?;
    let mut regions = history.regions(&args.regions).await?;
    regions.retain(|region| history.logs.contains_key(&region.name));
    match args.key.as_deref().map(Subject::Key).or(args.id.as_deref().map(Subject::Id)) {
        Some(subject) => tell(&session, &history, &regions, subject, global).await?,
        None => list(&session, &history, &regions, global).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn list(session: &Session, history: &History<'_>, regions: &[Region], global: &Global) -> Result<()> {
    let mut entries: Vec<(&String, Entry)> = Vec::new();
    for region in regions {
        entries.extend(history.logs[&region.name].entries.iter().map(|entry| (&region.name, entry.clone())));
        if let (Some((sheets, unnamed)), Some((_, entry))) =
            (history.unrecorded(region).await?, entries.last_mut())
        {
            let of_nodes =
                sheets.iter().filter(|(name, _)| !Shape::names_groups(name)).map(|(_, sheet)| sheet);
            let size = of_nodes.flat_map(Sheet::results).count() as u64 + unnamed;
            (entry.about.sizes, entry.about.unnamed) = ([(String::new(), size)].into(), unnamed);
        }
    }
    entries.sort_by_key(|(_, entry)| Reverse((entry.recorded_at, entry.number)));
    let mut runs: Vec<Run> = Vec::new();
    for (name, Entry { about, recorded_at, .. }) in entries {
        let place = runs.iter().rposition(|run| run.run_id == about.run_id).unwrap_or(runs.len());
        if place == runs.len() {
            runs.push(Run {
                run_id: about.run_id.clone(),
                as_of: about.as_of,
                recorded_at,
                restores: about.restores.clone(),
                regions: Vec::new(),
            });
        }
        // A run has a second entry where the end of its write found other nodes than the beginning.
        match runs[place].regions.iter_mut().find(|region| region.name == *name) {
            Some(later) => {
                (later.written, later.removed) =
                    (later.written + about.written, later.removed + about.removed)
            }
            None => runs[place].regions.push(RunInRegion {
                name: name.clone(),
                written: about.written,
                removed: about.removed,
                size: about.size(),
                found_stored: about.origin == Origin::Unknown,
                can_be_restored: about.unnamed == 0,
            }),
        }
    }
    runs.iter_mut().for_each(|run| run.regions.sort_by(|one, other| one.name.cmp(&other.name)));

    let [job, tenant] = [session.job.name(), &session.tenant.name];
    if global.json {
        print::json(&json!({ "job": job, "tenant": tenant, "runs": runs }));
        return Ok(());
    }
    let [job, tenant] = [job, tenant].map(text::shell_word);
    if runs.is_empty() {
        print::line(format!(
            "No run has changed this result. `gdsrun run {job} --tenant {tenant}` begins its history."
        ));
        return Ok(());
    }
    let header = ["run", "as of (UTC)", "regions", "written", "removed", "results", "note"];
    print::table(&header, &runs.iter().map(row).collect::<Vec<_>>());
    print::line(format!("`gdsrun restore {job} --tenant {tenant} --to RUN` puts one of these results back."));
    Ok(())
}

fn row(run: &Run) -> Vec<String> {
    let total = |figure: fn(&RunInRegion) -> u64| text::count(run.regions.iter().map(figure).sum::<u64>());
    let regions = match &run.regions[..] {
        [only] => only.name.clone(),
        several => text::plural(several.len(), "region"),
    };
    let note = match &run.restores {
        _ if run.regions.iter().any(|region| !region.can_be_restored) => "nodes lack keys".into(),
        Some(when) => format!("restored {when}"),
        None if run.regions.iter().any(|region| region.found_stored) => "found stored".into(),
        None => String::new(),
    };
    let [written, removed, size] =
        [total(|region| region.written), total(|region| region.removed), total(|region| region.size)];
    vec![run.run_id.clone(), time(run.as_of), regions, written, removed, size, note]
}

fn time(time: DateTime<FixedOffset>) -> String {
    time.to_utc().format("%F %T").to_string()
}

async fn tell(
    session: &Session,
    history: &History<'_>,
    regions: &[Region],
    subject: Subject<'_>,
    global: &Global,
) -> Result<()> {
    let mut events = Vec::new();
    for region in regions {
        let stored = history.unrecorded(region).await?.map(|(sheets, _)| sheets);
        let told = story::tell(&history.logs[&region.name], &session.shapes(), subject, stored).await?;
        events.extend(told.into_iter().map(|(entry, event)| (&region.name, entry, event)));
    }
    events.sort_by_key(|(_, entry, _)| Reverse((entry.recorded_at, entry.number)));
    let (Subject::Key(name) | Subject::Id(name)) = subject;
    let word = if matches!(subject, Subject::Key(_)) { "key" } else { "id" };
    if global.json {
        let run = |(region, Entry { about, .. }, event): &(&String, Entry, Event)| {
            let mut run = json!(event);
            (run["run_id"], run["as_of"], run["region"]) =
                (json!(about.run_id), json!(about.as_of), json!(region));
            run
        };
        let runs: Vec<_> = events.iter().map(run).collect();
        print::json(
            &json!({ "job": session.job.name(), "tenant": session.tenant.name, word: name, "runs": runs }),
        );
        return Ok(());
    }
    if events.is_empty() {
        print::plain(format!("The history has nothing about the {word} `{name}`."));
        return Ok(());
    }
    let shown = |value: &Value| if *value == Value::Null { "-".into() } else { print::cut(value) };
    let row = |(region, Entry { about, .. }, event): &(&String, Entry, Event)| {
        let told = match event {
            Event::Node { result, row } => [result.clone(), shown(&row.key), shown(&row.after)],
            Event::Group { size, joined, left, .. } => [size, joined, left].map(|&count| text::count(count)),
        };
        [about.run_id.clone(), time(about.as_of), (*region).clone()].into_iter().chain(told).collect()
    };
    let told = if word == "key" { ["result", "key", "from then on"] } else { ["members", "joined", "left"] };
    print::table(
        &[["run", "as of (UTC)", "region"], told].concat(),
        &events.iter().map(row).collect::<Vec<_>>(),
    );
    Ok(())
}

/// Erases a key, or everything, from a tenant's histories. It goes by the stored ledgers, so that it works for a job
/// that the project no longer has, and for a tenant whose nodes have been deleted.
async fn forget(args: &Args, global: &Global) -> Result<()> {
    let project = global.project()?;
    let tenant = match args.tenant.as_deref() {
        Some(NO_TENANT) => project.unnamed_tenant()?,
        name => project.tenant(name)?,
    };
    let db =
        args.connection.open(&project)?.databases.get(tenant.database.as_deref()).await?.one_member().await?;
    let ledgers = Ledger::of_tenant(&db, &tenant.name, args.job.as_deref()).await?;
    if ledgers.is_empty() {
        let job = args.job.as_ref().map_or("job".into(), |job| format!("job `{job}`"));
        return Err(Error::usage(format!("no {job} has stored anything for tenant `{}`", tenant.name))
            .hint("`gdsrun runs` lists the jobs and tenants"));
    }
    let presence = Presence::show(db.clone(), None, &[("job", "history"), ("tenant", &tenant.name)]).await?;
    let mut erased = Vec::new();
    for (ledger, regions) in &ledgers {
        let mut count = 0;
        for region in regions {
            let lease = Lease::take(&presence, ledger, 0, region, args.wait.unwrap_or_default()).await?;
            count += match &args.forget {
                Some(key) => erasure::forget_key(&db, &lease, key).await?,
                None => erasure::forget_all(&db, &lease).await?,
            };
            lease.release().await;
        }
        erased.push((&ledger.job, count));
    }
    presence.release().await;
    if global.json {
        let jobs: Vec<_> = erased.iter().map(|(job, count)| json!({ "job": job, "erased": count })).collect();
        print::json(&json!({ "tenant": tenant.name, "jobs": jobs }));
        return Ok(());
    }
    for (job, count) in erased {
        print::plain(format!(
            "{job}: erased {}.",
            text::plural(count, if args.forget_all { "entry" } else { "row" })
        ));
    }
    Ok(())
}
