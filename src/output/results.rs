//! A tenant's results, region by region, and the files that they can go to.

use std::path::{Path, PathBuf};

use super::map::{Border, Map, OUTSIDE, comparison};
use super::rows;
use super::{file, geojson, parquet};
use crate::cypher::Value;
use crate::error::{Error, Kind, Result};
use crate::history::Entry;
use crate::project::{Scheme, Tenant};
use crate::results::Output;
use crate::results::picture::{Cluster, Detail, Night};
use crate::run::report::{RegionReport, Report};
use crate::run::{JobSpec, Session};
use crate::spatial::nights;
use crate::stop::Stop;
use crate::text;

/// What one job found for one tenant, in the form from which files are written.
pub struct Results<'a> {
    pub tenant: &'a Tenant,
    pub title: String,
    pub regions: Vec<(String, Output)>,
    /// Whether the job works by regions, so that each row should name its region.
    pub is_regional: bool,
    /// The selected nodes that no region's output holds, as pairs of a reason and a count.
    pub left_out: Vec<(String, u64)>,
    /// For a map, the stored result on each of the last nights, newest first.
    pub nights: Vec<Night>,
    /// Whether this result is not the first of `nights`, but one that has not been stored.
    pub is_dry: bool,
}

/// A file to write results to, and its format.
pub struct Destination {
    path: PathBuf,
    format: FileFormat,
    /// The one job whose result goes here, or `None` for every job that runs.
    job: Option<&'static str>,
}

/// The files that a run's flags name. In a name, `{job}` and `{tenant}` stand for those of the result.
#[derive(Default)]
pub struct Destinations(pub Vec<Destination>);

#[derive(Clone, Copy)]
enum FileFormat {
    Map,
    GeoJson,
    Csv,
    JsonLines,
    Parquet,
}

impl<'a> Results<'a> {
    pub fn new(tenant: &'a Tenant, title: String, regions: Vec<(String, Output)>, is_regional: bool) -> Self {
        Self { tenant, title, regions, is_regional, left_out: Vec::new(), nights: Vec::new(), is_dry: false }
    }

    /// Reads the last nights, without the entries that `is_later`, if one of the `files` is a map of groups. A map is of use
    /// without them, so a failure is only a warning.
    pub async fn add_nights(
        &mut self,
        session: &Session,
        files: &[&Destination],
        is_later: impl Fn(&str, &Entry) -> bool,
    ) {
        if session.job.abilities().has_outlines()
            && files.iter().any(|file| matches!(file.format, FileFormat::Map))
        {
            match nights::read(session, &self.regions, is_later).await {
                Ok(nights) => self.nights = nights,
                Err(error) => tracing::warn!("the map has no history: {}", error.message),
            }
        }
    }

    /// Moves the outputs of the regions that succeeded out of `report`, which keeps only their changes.
    pub fn of_run(tenant: &'a Tenant, job: &dyn JobSpec, report: &mut Report) -> Self {
        let succeeded = report.regions.iter_mut().filter(|region| region.error.is_none());
        let take = |region: &mut RegionReport| {
            let output = std::mem::take(&mut region.output);
            region.output.picture.changes.clone_from(&output.picture.changes);
            (region.name.clone(), output)
        };
        let left_out = [(OUTSIDE, report.outside), ("Without a usable position", report.invalid)]
            .into_iter()
            .filter_map(|(name, count)| Some((name.into(), count.filter(|&count| count > 0)?)));
        let left_out = left_out.collect();
        let title =
            format!("{}: {}{}", tenant.name, report.job, if report.dry_run { " (dry run)" } else { "" });
        let regions = succeeded.map(take).collect();
        Self {
            left_out,
            is_dry: report.dry_run,
            ..Self::new(tenant, title, regions, job.abilities().is_regional)
        }
    }

    /// Keeps only the first `rows` rows, counted over all the regions' tables.
    pub fn keep_first(&mut self, mut rows: usize) {
        for (_, output) in &mut self.regions {
            output.table.keep_first(rows);
            rows -= output.table.rows().len();
        }
    }

    fn clusters(&self) -> Vec<Cluster> {
        self.regions.iter().flat_map(|(_, output)| &output.picture.clusters).cloned().collect()
    }

    fn map(&self) -> Map {
        let mut map = Map {
            title: self.title.clone(),
            undrawn: self.left_out.clone(),
            nights: self.nights.clone(),
            is_dry: self.is_dry,
            tiles: self.tenant.map_tiles.clone(),
            ..Map::default()
        };
        for (name, Output { picture, .. }) in &self.regions {
            map.add(name, picture);
            if let Scheme::Areas(areas) = &self.tenant.scheme {
                let Some(region) = areas.names().iter().position(|known| known == name) else { continue };
                map.borders.push(Border { name: name.clone(), rings: areas.rings(region) });
            }
        }
        map
    }

    /// The regions' columns, with `region` as the second unless the rows bring one, and all their rows.
    pub fn table(&self) -> (Vec<String>, impl Iterator<Item = Vec<Value>>) {
        let mut columns: Vec<String> = Vec::new();
        for column in self.regions.iter().flat_map(|(_, output)| output.columns()) {
            if !columns.contains(&column) {
                columns.push(column);
            }
        }
        if self.is_regional && !columns.is_empty() && !columns.iter().any(|column| column == "region") {
            columns.insert(1, "region".into());
        }
        let all = columns.clone();
        let rows = self.regions.iter().flat_map(move |(region, output)| {
            let own = output.columns();
            let sources: Vec<_> = all
                .iter()
                .map(|column| (own.iter().position(|own| own == column), column == "region"))
                .collect();
            output.rows().map(move |row| {
                let cell = |&(place, is_region): &(Option<usize>, bool)| match place {
                    Some(place) => row[place].clone(),
                    None => is_region.then_some(region).into(),
                };
                sources.iter().map(cell).collect()
            })
        });
        (columns, rows)
    }
}

impl Destinations {
    pub fn new(by_extension: &[PathBuf], map: Option<&Path>) -> Result<Self> {
        let files = by_extension.iter().map(|path| Destination::by_extension(path));
        files.chain(map.map(Destination::map)).collect::<Result<_>>().map(Self)
    }

    /// Refuses a name under which several results would overwrite each other.
    pub fn check_apart(&self, jobs_differ: bool, tenants_differ: bool) -> Result<()> {
        for destination in &self.0 {
            let jobs_differ = jobs_differ && destination.job.is_none();
            for (word, differs) in [("{job}", jobs_differ), ("{tenant}", tenants_differ)] {
                if differs && !destination.name().contains(word) {
                    return Err(Error::usage(format!(
                        "several results would be written to {}",
                        destination.path.display()
                    ))
                    .hint(format!("put {word} in the file's name")));
                }
            }
        }
        Ok(())
    }

    /// Refuses a file that none of the jobs would write.
    pub fn check_filled<'a>(&self, jobs: impl Iterator<Item = &'a dyn JobSpec> + Clone) -> Result<()> {
        match self.0.iter().find(|destination| !jobs.clone().any(|job| destination.is_filled_by(job))) {
            Some(unfilled) => Err(Error::usage(format!("none of the selected jobs can write {}", unfilled.path.display()))
                .hint("select a job with such a result, or end the name in .csv, .jsonl or .parquet for a job's rows")),
            None => Ok(()),
        }
    }

    fn of_job(&self, job: &dyn JobSpec) -> impl Iterator<Item = &Destination> {
        self.0.iter().filter(move |destination| destination.job.is_none_or(|only| only == job.name()))
    }

    pub fn detail_for(&self, job: &dyn JobSpec) -> Detail {
        self.of_job(job).map(|destination| destination.detail_for(job)).max().unwrap_or_default()
    }

    /// Writes a run's result to each file that the job can fill, unless all its regions failed or it was
    /// stopped before its end. Failures to write are logged, and the worst kind is returned.
    pub async fn write(&self, session: &Session, report: &mut Report, stop: &Stop) -> Option<Kind> {
        let (tenant, job) = (&session.tenant, &*session.job);
        let have_all_failed = report.regions.iter().all(|region| region.error.is_some());
        if report.exit_status != 0 && (have_all_failed || stop.reason().is_some()) {
            return None;
        }
        let mut results = Results::of_run(tenant, job, report);
        let files: Vec<_> = self.of_job(job).collect();
        results.add_nights(session, &files, |_, _| false).await;
        let mut worst = None;
        for destination in files {
            if destination.is_filled_by(job)
                && let Err(error) = destination.named(job.name(), &tenant.name).write(&results)
            {
                tracing::error!("{error}");
                worst = worst.max(Some(error.kind));
            }
        }
        worst
    }
}

impl Destination {
    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn is_filled_by(&self, job: &dyn JobSpec) -> bool {
        match self.format {
            FileFormat::GeoJson => job.abilities().has_outlines(),
            FileFormat::Map => job.abilities().has_map() || !self.name().contains("{job}"),
            FileFormat::Csv | FileFormat::JsonLines | FileFormat::Parquet => true,
        }
    }

    /// Returns this destination with `{job}` and `{tenant}` in its name filled in.
    pub fn named(&self, job: &str, tenant: &str) -> Self {
        let name =
            self.name().replace("{job}", &text::file_name(job)).replace("{tenant}", &text::file_name(tenant));
        let path = if name == self.name() { self.path.clone() } else { self.path.with_file_name(name) };
        Self { path, ..*self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn names_tenant(&self) -> bool {
        self.name().contains("{tenant}")
    }

    pub fn map(path: &Path) -> Result<Self> {
        file::check(path)?;
        Ok(Self { path: path.into(), format: FileFormat::Map, job: None })
    }

    /// A map that only `job` draws, whichever others run with it.
    pub fn map_of(job: &'static str, path: &Path) -> Result<Self> {
        Ok(Self { job: Some(job), ..Self::map(path)? })
    }

    /// A destination in the format that the file's extension names. Fails if the file could not be written.
    pub fn by_extension(path: &Path) -> Result<Self> {
        let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => FileFormat::Map,
            Some("geojson" | "json") => FileFormat::GeoJson,
            Some("csv") => FileFormat::Csv,
            Some("jsonl" | "ndjson") => FileFormat::JsonLines,
            Some("parquet" | "pq") => FileFormat::Parquet,
            _ => {
                return Err(Error::usage(format!("the name {} does not say what to write", path.display()))
                    .hint(
                        "end it in .csv, .jsonl or .parquet for rows, .geojson for clusters' outlines, or .html for a map",
                    ));
            }
        };
        Ok(Self { format, ..Self::map(path)? })
    }

    /// How much of its result a job must keep to fill this file.
    pub fn detail(&self) -> Detail {
        match self.format {
            FileFormat::GeoJson => Detail::Outlines,
            FileFormat::Map => Detail::Places,
            FileFormat::Csv | FileFormat::JsonLines | FileFormat::Parquet => Detail::Rows,
        }
    }

    /// Like `detail`, but a map of clusters also asks for their members, to tell which deliveries are at a
    /// point.
    pub fn detail_for(&self, job: &dyn JobSpec) -> Detail {
        match self.format {
            FileFormat::Map if job.abilities().has_outlines() => Detail::Rows,
            _ => self.detail(),
        }
    }

    pub fn takes_rows(&self) -> bool {
        matches!(self.format, FileFormat::Csv | FileFormat::JsonLines | FileFormat::Parquet)
    }

    /// Refuses a kind of file that the job's result cannot fill.
    pub fn check_for(&self, job: &dyn JobSpec) -> Result<()> {
        let abilities = job.abilities();
        match self.format {
            FileFormat::GeoJson if !abilities.has_outlines() => {
                Err(Error::usage(format!("the {} job has no outlines to write as GeoJSON", job.name()))
                    .hint("end the name in .csv, .jsonl or .parquet for its rows, or .html for a map"))
            }
            FileFormat::Map if !abilities.has_map() && self.is_filled_by(job) => {
                tracing::warn!("the map will be empty, since the {} job selects no positions", job.name());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Writes one map of a result before an edit and after it. `before` is `None` if there was no earlier
    /// result.
    pub fn write_comparison(&self, before: Option<&Results>, after: &Results) -> Result<()> {
        let html = comparison::html(before.map(Results::map), after.map());
        file::write(&self.path, |out| out.write_all(html.as_bytes()))?;
        tracing::info!("Wrote {}", self.path.display());
        Ok(())
    }

    pub fn write(&self, results: &Results) -> Result<()> {
        file::write(&self.path, |out| match self.format {
            FileFormat::Map => out.write_all(results.map().html().as_bytes()),
            FileFormat::GeoJson => geojson::write(out, &results.tenant.name, &results.clusters()),
            FileFormat::Csv => {
                let (columns, all) = results.table();
                rows::csv(out, &columns, all)
            }
            FileFormat::JsonLines => {
                let (columns, all) = results.table();
                rows::json_lines(out, &columns, all)
            }
            FileFormat::Parquet => parquet::write(out, &results.table().0, || results.table().1),
        })?;
        tracing::info!("Wrote {}", self.path.display());
        Ok(())
    }
}
