//! `gdsrun demo`

mod city;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;

use self::city::City;
use super::global::Global;
use super::{connection, print, run};
use crate::db::Db;
use crate::error::{Error, Result};
use crate::geo::Position;
use crate::ingest::Tenant;
use crate::ingest::load::{self, Options};
use crate::output::file;
use crate::output::results::{Destination, Results};
use crate::project::{FILE, Override, Project};
use crate::results::picture::Detail;
use crate::run::{Request, Session, execute};
use crate::stop::Stop;
use crate::{jobs, server, text};

const TENANT: &str = "gdsrun-demo";
const SETTINGS: &str = include_str!("../../../templates/demo/gdsrun.toml");
const SELECT: &str = "queries/cluster/select.cypher";
const NEXT: &str = include_str!("../../../templates/demo/next.txt");

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the city's files and its map
    #[arg(default_value = "gdsrun-demo")]
    dir: PathBuf,
    #[command(flatten)]
    connection: connection::Args,
}

pub async fn run(args: Args, global: &Global) -> Result<ExitCode> {
    let folder = &args.dir;
    scaffold(folder, &city::generate())?;
    let project = Arc::new(Project::open(folder, jobs::catalog())?);
    let around = if folder.join(".env").exists() { folder.clone() } else { global.project()?.root };
    if args.connection.find(&around)?.is_none() {
        server::start(&server::Options::default())?;
    }
    let servers = args.connection.servers(&around)?;

    let db = Db::connect(&servers.data).await?;
    let tenant = project.tenant(Some(TENANT))?;
    for (file, label) in
        [("deliveries.csv", tenant.schema.name("label")), ("roads.csv", tenant.schema.name("road_label"))]
    {
        let options = Options {
            tenant: Tenant::of(&tenant),
            points: vec!["location=lat,lon".parse().map_err(Error::failed)?],
            ..Options::nodes(&folder.join(file), label, &["id"])
        };
        let loaded = load::run(&db, &options).await?;
        tracing::info!("Loaded {} as {label}, for the tenant {TENANT}", text::plural(loaded.rows, "row"));
    }

    let (stop, mut reports) = (Stop::listen(None)?, Vec::new());
    let today = |day: u32| vec![Override { key: "params.today".into(), value: day.to_string() }];
    let mut runs = vec![
        ("cluster", Vec::new(), Some(("map.html", "A generated city"))),
        ("snap", Vec::new(), Some(("roads.html", "Deliveries and their roads"))),
    ];
    // A folder without the edited selection has no days.
    if folder.join(SELECT).exists() {
        runs.insert(0, ("cluster", today(city::LAST_DAY - 1), None));
    }
    for (job, sets, map) in runs {
        if job == "cluster" && !global.json {
            print::line(if map.is_some() { "\nTonight:" } else { "Last night:" });
        }
        let job = jobs::find(&project, job)?;
        let opening = Session::open(project.clone(), &servers, tenant.clone(), job.clone());
        let session = Arc::new(stop.guard(opening).await?);
        // The demo's tenant may be left from another folder, with other regions.
        let ledger = session.ledger().await?;
        let repartition = ledger.check(&ledger.read(&session.data).await?).is_err();
        let request = Request { detail: Detail::Rows, sets, repartition, ..Request::default() };
        let mut report = execute(&job, &session, &request, &stop).await?;
        if !global.json {
            run::show(&report, &*job);
        }
        if report.exit_status != 0 {
            global.json.then(|| print::json(&report));
            return Ok(report.exit_status.into());
        }
        let Some((file, title)) = map else { continue };
        let results = Results { title: title.into(), ..Results::of_run(&session.tenant, &*job, &mut report) };
        Destination::map(&folder.join(file))?.write(&results)?;
        reports.push(report);
    }
    if global.json {
        print::json(&reports[0]);
    } else {
        let shown = |path: &Path| text::shell_word(&path.to_string_lossy());
        let next = NEXT.trim_end().replace("{map}", &shown(&folder.join("map.html")));
        print::line(
            next.replace("{roads}", &shown(&folder.join("roads.html"))).replace("{folder}", &shown(folder)),
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes the city's files. It keeps those that are there, and refuses a folder that is something else's.
fn scaffold(folder: &Path, city: &City) -> Result<()> {
    let polygon = |(name, ring): &(String, Vec<Position>)| {
        let closed = [&ring[..], &ring[..1]].concat();
        let geometry = json!({ "type": "Polygon", "coordinates": [closed] });
        json!({ "type": "Feature", "properties": { "name": name }, "geometry": geometry })
    };
    let regions =
        json!({ "type": "FeatureCollection", "features": Vec::from_iter(city.regions.iter().map(polygon)) });
    let mut files = vec![
        (FILE, SETTINGS.into()),
        ("regions.geojson", regions.to_string()),
        (
            "deliveries.csv",
            csv("delivery", ",day", city.deliveries.iter().map(|(at, day)| (at, format!(",{day}")))),
        ),
        ("roads.csv", csv("road", "", city.roads.iter().map(|at| (at, String::new())))),
    ];
    // Settings that are there already may not give what this step needs.
    if !folder.join(FILE).exists() {
        files.push((SELECT, include_str!("../../../templates/demo/select.cypher").into()));
    }

    let is_ours = std::fs::read_to_string(folder.join(FILE)).is_ok_and(|settings| settings.contains(TENANT));
    let names = files.iter().map(|(name, _)| *name).chain(["map.html", "roads.html"]);
    if let Some(taken) = names.map(|name| folder.join(name)).find(|path| !is_ours && path.exists()) {
        return Err(Error::usage(format!("{} exists, and is not the demo's", taken.display()))
            .hint("name a new folder: gdsrun demo tour"));
    }
    for (name, content) in files.iter().filter(|(name, _)| !folder.join(name).exists()) {
        let path = folder.join(name);
        let parent = path.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent).map_err(|cause| Error::file("create", parent, cause))?;
        file::write_text(&path, content)?;
    }
    Ok(())
}

/// Each row has a position, and the cells for the columns `more`. The keys carry the tenant's name, since a
/// database may hold them unique across tenants.
fn csv<'a>(noun: &str, more: &str, rows: impl Iterator<Item = (&'a Position, String)>) -> String {
    rows.zip(1..).fold(format!("id,lat,lon{more}\n"), |mut csv, (([longitude, latitude], cells), number)| {
        let _ = writeln!(csv, "{TENANT}-{noun}-{number},{latitude:.6},{longitude:.6}{cells}");
        csv
    })
}
