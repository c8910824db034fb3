//! `gdsrun demo`, which writes a sample project and builds it twice, as if on two nights, so that there are
//! changes to show. `city` generates the data, and the settings and queries come from `templates/demo/`.

mod city;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use self::city::City;
use super::global::Global;
use super::{connection, print};
use crate::build::{Build, BuildGraph, BuildReport, TaskOutcome};
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::output::file;
use crate::output::results::{Destination, Destinations};
use crate::project::{FILE, Override, Project};
use crate::run::tenants::Tenants;
use crate::run::{Connections, Request, Session};
use crate::stop::Stop;
use crate::{jobs, server, text};

const TENANT: &str = "gdsrun-demo";
const SETTINGS: &str = include_str!("../../../templates/demo/gdsrun.toml");
const QUERIES: [(&str, &str); 5] = [
    ("queries/cluster/select.cypher", include_str!("../../../templates/demo/queries/cluster/select.cypher")),
    (
        "queries/cluster/tests/no_giant.cypher",
        include_str!("../../../templates/demo/queries/cluster/tests/no_giant.cypher"),
    ),
    ("queries/stops/job.toml", include_str!("../../../templates/demo/queries/stops/job.toml")),
    ("queries/stops/project.cypher", include_str!("../../../templates/demo/queries/stops/project.cypher")),
    (
        "queries/stops/components.cypher",
        include_str!("../../../templates/demo/queries/stops/components.cypher"),
    ),
];
/// Each job that draws a map, and that map's file.
const MAPS: [(&str, &str); 3] = [("cluster", "map.html"), ("snap", "roads.html"), ("zones", "zones.html")];
const NEXT: &str = include_str!("../../../templates/demo/next.txt");

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the sample project and its maps
    #[arg(default_value = "gdsrun-demo")]
    dir: PathBuf,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let folder = &args.dir;
    scaffold(folder, &city::generate())?;
    let project = Arc::new(Project::open(folder, jobs::catalog())?);
    // Unless the demo's folder has a .env, the connection comes from the user's own project, which may
    // surround that folder.
    let around = if folder.join(".env").exists() { project.clone() } else { Arc::new(global.project()?) };
    if args.connection.find(&around)?.is_none() {
        server::start(&server::Options::default())?;
    }
    let connections = args.connection.open(&around)?;
    let stop = Stop::listen(None)?;

    let graph = BuildGraph::of(&project)?;
    let maps = MAPS.iter().map(|(job, name)| Destination::map_of(job, &folder.join(name)));
    let maps = Destinations(maps.collect::<Result<_>>()?);
    let mut build = Build {
        project: project.clone(),
        graph: graph.select(&["+cluster".into()])?,
        tenants: Tenants::Named(vec![TENANT.into()]),
        shard: None,
        request: Request {
            repartition: has_other_regions(&project, &connections).await?,
            ..Request::default()
        },
        reload: false,
        destinations: &Destinations::default(),
        is_exclusive: true,
    };
    if project.has_setting("cluster", "today") {
        build.request.sets =
            vec![Override { key: "cluster.today".into(), value: (city::LAST_DAY - 1).to_string() }];
        let report = night("Last night", &build, &connections, &stop, global).await?;
        if report.exit_status != 0 {
            return Ok(report.exit_status.into());
        }
    }
    build.request.sets.clear();
    let report =
        night("Tonight", &Build { graph, destinations: &maps, ..build }, &connections, &stop, global).await?;
    if report.exit_status != 0 {
        return Ok(report.exit_status.into());
    }

    if global.json {
        print_clusters(&report);
    } else {
        let shown = |path: &Path| text::shell_word(&path.to_string_lossy());
        let next = NEXT.trim_end().replace("{map}", &shown(&folder.join("map.html")));
        let tonight = report.tasks.iter().find_map(|task| match &task.outcome {
            TaskOutcome::Ran(run) if run.job == jobs::DEFAULT_JOB => Some(run.run_id.as_str()),
            _ => None,
        });
        print::line(next.replace("{folder}", &shown(folder)).replace("{run}", tonight.unwrap_or("RUN_ID")));
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns whether the database has other regions on record for the demo's tenant, as a demo in another
/// folder may have left them.
async fn has_other_regions(project: &Arc<Project>, connections: &Arc<Connections>) -> Result<bool> {
    for name in project.jobs() {
        let job = jobs::find(project, name)?;
        let session = Session::open(project.clone(), connections, project.tenant(Some(TENANT))?, job).await?;
        let ledger = session.ledger().await?;
        if ledger.check(&ledger.read(&session.data).await?).is_err() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Runs one of the demo's two builds, and prints its report under `title`.
async fn night(
    title: &str,
    build: &Build<'_>,
    connections: &Arc<Connections>,
    stop: &Stop,
    global: &Global,
) -> Result<BuildReport> {
    let report = build.run(connections, stop).await?;
    if !global.json {
        print::line(format_args!("\n{title}:"));
        super::build::show(&report);
    } else if report.exit_status != 0 {
        print::json(&report);
    }
    Ok(report)
}

/// Prints the report of the cluster run, which is the demo's output with `--json`.
fn print_clusters(report: &BuildReport) {
    for task in report.tasks.iter().filter(|task| task.name == "cluster") {
        if let TaskOutcome::Ran(run) = &task.outcome {
            print::json(run);
        }
    }
}

/// Writes the project's files. Files that exist are kept, and a folder whose files are not the demo's is
/// refused.
fn scaffold(folder: &Path, city: &City) -> Result<()> {
    let polygon = |(name, ring): &(String, Vec<Position>)| {
        let closed = [&ring[..], &ring[..1]].concat();
        let geometry = json!({ "type": "Polygon", "coordinates": [closed] });
        json!({ "type": "Feature", "properties": { "name": name }, "geometry": geometry })
    };
    let regions = json!({ "type": "FeatureCollection", "features": city.regions.iter().map(polygon).collect::<Vec<_>>() });
    let mut files = vec![
        (FILE, SETTINGS.into()),
        ("regions.geojson", regions.to_string()),
        (
            "deliveries.csv",
            csv("delivery", ",day", city.deliveries.iter().map(|(at, day)| (at, format!(",{day}")))),
        ),
        ("roads.csv", csv("road", "", city.roads.iter().map(|at| (at, String::new())))),
        ("segments.csv", segments_csv(city)),
    ];
    files.extend(QUERIES.map(|(name, text)| (name, text.into())));

    let settings = std::fs::read_to_string(folder.join(FILE)).unwrap_or_default();
    let is_ours = settings.contains(TENANT) && settings.contains("[build]");
    let names = files.iter().map(|(name, _)| *name).chain(MAPS.map(|(_, name)| name));
    if let Some(taken) = names.map(|name| folder.join(name)).find(|path| !is_ours && path.exists()) {
        return Err(Error::usage(format!("{} exists, and is not the demo's", taken.display()))
            .hint("name a new folder: gdsrun demo tour"));
    }
    let mut missing = files.iter().filter(|(name, _)| !folder.join(name).exists());
    missing.try_for_each(|(name, content)| file::write_with_folders(&folder.join(name), content))
}

/// Formats rows as CSV. Each row is a position and the cells for the extra columns in `more`. The keys
/// include the tenant's name, since a database may require them to be unique across tenants.
fn csv<'a>(noun: &str, more: &str, rows: impl Iterator<Item = (&'a Position, String)>) -> String {
    rows.zip(1..).fold(format!("id,lat,lon{more}\n"), |mut csv, (([longitude, latitude], cells), number)| {
        let _ = writeln!(csv, "{TENANT}-{noun}-{number},{latitude:.6},{longitude:.6}{cells}");
        csv
    })
}

fn segments_csv(city: &City) -> String {
    city.segments.iter().fold("source,target,metres\n".into(), |mut csv: String, ([from, to], metres)| {
        let _ = writeln!(csv, "{TENANT}-road-{},{TENANT}-road-{},{metres:.1}", from + 1, to + 1);
        csv
    })
}
