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
use crate::project::{FILE, Project};
use crate::results::picture::Detail;
use crate::run::{Request, Session, execute};
use crate::stop::Stop;
use crate::{jobs, server, text};

const TENANT: &str = "gdsrun-demo";
const SETTINGS: &str = include_str!("../../../templates/demo/gdsrun.toml");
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
    for (job, file, title) in
        [("cluster", "map.html", "A generated city"), ("snap", "roads.html", "Deliveries and their roads")]
    {
        let job = jobs::find(&project, job)?;
        let opening = Session::open(project.clone(), &servers, tenant.clone(), job.clone());
        let session = Arc::new(stop.guard(opening).await?);
        // The demo's tenant may be left from another folder, with other regions.
        let ledger = session.ledger().await?;
        let repartition = ledger.check(&ledger.read(&session.data).await?).is_err();
        let request = Request { detail: Detail::Places, repartition, ..Request::default() };
        let mut report = execute(&job, &session, &request, &stop).await?;
        if !global.json {
            run::show(&report, &*job);
        }
        if report.exit_status != 0 {
            global.json.then(|| print::json(&report));
            return Ok(report.exit_status.into());
        }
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
    let files = [
        (FILE, SETTINGS.into()),
        ("regions.geojson", regions.to_string()),
        ("deliveries.csv", csv("delivery", &city.deliveries)),
        ("roads.csv", csv("road", &city.roads)),
    ];

    let is_ours = std::fs::read_to_string(folder.join(FILE)).is_ok_and(|settings| settings.contains(TENANT));
    let names = files.iter().map(|(name, _)| *name).chain(["map.html", "roads.html"]);
    if let Some(taken) = names.map(|name| folder.join(name)).find(|path| !is_ours && path.exists()) {
        return Err(Error::usage(format!("{} exists, and is not the demo's", taken.display()))
            .hint("name a new folder: gdsrun demo tour"));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::file("create", folder, cause))?;
    let mut missing = files.iter().filter(|(name, _)| !folder.join(name).exists());
    missing.try_for_each(|(name, content)| file::write_text(&folder.join(name), content))
}

/// The keys carry the tenant's name, since a database may hold them unique across tenants.
fn csv(noun: &str, positions: &[Position]) -> String {
    positions.iter().zip(1..).fold("id,lat,lon\n".into(), |mut csv, ([longitude, latitude], number)| {
        let _ = writeln!(csv, "{TENANT}-{noun}-{number},{latitude:.6},{longitude:.6}");
        csv
    })
}
