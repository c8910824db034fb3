//! The `job.toml` of a user's own job. The comments here become the reference's descriptions.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use schemars::JsonSchema;
use serde::Deserialize;

use super::document::{self, Document};
use super::limits;
use super::reserved;
use super::result::ResultTable;
use crate::cypher::templates::RESERVED;
use crate::error::{Error, Result};
use crate::{cypher, text};

pub const FILE: &str = "job.toml";
const FORMAT: u32 = 1;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The version of this file's format, which is always 1.
    format: u32,
    /// The label of the job's nodes, which its steps get as `$nodes`. Left out, it is the `label` under `[schema]`.
    pub label: Option<String>,
    /// The property that identifies those nodes. Left out, it is the `key` under `[schema]`.
    pub key: Option<String>,
    /// A property, to run once for each of its values; or false, to run once. Left out, the job runs on each
    /// of the tenant's regions.
    pub partition: Option<Partitioning>,
    /// What the last reading step's rows are stored as; or, as `[[result]]`, one of several results. Left out, only your
    /// writing steps store anything.
    #[schemars(with = "Option<ResultTable>")]
    result: Option<toml::Value>,
    #[serde(skip)]
    pub results: Vec<ResultTable>,
    /// The file that returns the `node` and `key` of each of `$nodes`, and in drawn regions its `latitude` and
    /// `longitude`. Without this, `partition` and `result`, the job runs once per tenant.
    pub select: Option<String>,
    /// The file that returns the `bytes` of heap to reserve. Left out, the job passes no memory gate.
    pub estimate: Option<String>,
    /// The names of parameters that each hold a graph's name. These graphs are always dropped afterwards.
    #[serde(default)]
    pub graphs: Vec<String>,
    /// The same for pipelines.
    #[serde(default)]
    pub pipelines: Vec<String>,
    /// The same for the models that the job trains.
    #[serde(default)]
    pub models: Vec<String>,
    /// Those of the `models` that outlive a successful run, until the next one for this tenant and partition.
    #[serde(default)]
    pub keep: Vec<String>,
    /// Parameters that hold a model which another job keeps, each with that job's name, as in { model = "train" }.
    #[serde(default)]
    pub uses: BTreeMap<String, String>,
    /// The job's data belongs to no tenant, so it needs neither --tenant nor `$tenant`.
    #[serde(default)]
    pub shared: bool,
    /// The steps, in the order in which they run. Steps that write come last.
    pub steps: Vec<ManifestStep>,
    /// The job's settings with their defaults. Each is a parameter, and every layer may change it.
    #[serde(default)]
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub settings: toml::Table,
    #[serde(skip)]
    document: Document,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManifestStep {
    /// A .cypher file beside job.toml.
    pub file: String,
    /// The columns that the step must return.
    #[serde(default)]
    pub returns: Vec<String>,
    /// Whether the step changes the database. A dry run stops before such a step.
    #[serde(default)]
    pub writes: bool,
    /// Runs the step on this many of the previous step's rows at a time, as `$rows`, and retries a batch
    /// after a deadlock.
    pub batch: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a property's name, or false")]
pub enum Partitioning {
    Property(String),
    Unused(bool),
}

/// Returns the name of the step in `file`, which is the file's name without `.cypher`.
pub fn step_name(file: &str) -> &str {
    file.strip_suffix(".cypher").unwrap_or(file)
}

impl Manifest {
    pub(super) fn read(queries: &Path, job: &str) -> Result<Self> {
        let folder = queries.join(job);
        let name = format!("queries/{job}/{FILE}");
        if RESERVED.contains(&job) {
            return Err(Error::usage(format!("{name}: `{job}` is one of gdsrun's own names"))
                .hint("move your job to a folder of another name"));
        }
        let document = Document::read(&folder.join(FILE), &name)?;
        if document.table.get("format").and_then(toml::Value::as_integer) > Some(FORMAT.into()) {
            let error = Error::usage("this format is a later gdsrun's").hint("upgrade gdsrun");
            return Err(document.blame(&["format"], error));
        }
        let mut manifest: Self = document.typed()?;
        // Take the settings from the original, since serde turns dates and times into text.
        if let Some(toml::Value::Table(settings)) = document.table.get("settings") {
            manifest.settings.clone_from(settings);
        }
        if manifest.format != FORMAT {
            return Err(document.blame(&["format"], Error::usage(format!("`format` must be {FORMAT}"))));
        }
        manifest.check_files(&folder, &document)?;
        manifest.check_order(&document)?;
        manifest.check_parameters(&document)?;
        manifest.read_results(&document)?;
        manifest.document = document;
        Ok(manifest)
    }

    /// Points `error` at a key of job.toml.
    pub fn blame(&self, path: &[&str], error: Error) -> Error {
        self.document.blame(path, error)
    }

    /// Returns the index of the last step that does not write. Its rows are the job's result.
    pub fn last_reading_step(&self) -> Option<usize> {
        self.steps.iter().rposition(|step| !step.writes)
    }

    /// Returns the index of the step whose rows a result stores.
    pub fn step_of(&self, result: &ResultTable) -> Option<usize> {
        match &result.step {
            Some(file) => {
                self.steps.iter().position(|step| step_name(&step.file) == step_name(file) && !step.writes)
            }
            None => self.last_reading_step(),
        }
    }

    /// Each parameter that names a graph, a pipeline or a model, with the key that declares it.
    pub fn catalog_entries(&self) -> impl Iterator<Item = (&String, &'static str)> {
        let own = [(&self.graphs, "graphs"), (&self.pipelines, "pipelines"), (&self.models, "models")];
        let own = own.into_iter().flat_map(|(names, key)| names.iter().map(move |name| (name, key)));
        own.chain(self.uses.keys().map(|name| (name, "uses")))
    }

    /// Whether the job runs on partitions whose nodes the runner reads itself.
    pub fn has_partitions(&self) -> bool {
        !self.results.is_empty() || matches!(self.partition, Some(Partitioning::Property(_)))
    }

    fn read_results(&mut self, document: &Document) -> Result<()> {
        let check_names = |path: &[&str], value: &toml::Value| {
            let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            for name in names.iter().filter_map(toml::Value::as_str) {
                limits::check_name(name).map_err(|error| document.blame(path, error))?;
                if name.is_empty() {
                    return Err(document.blame(path, Error::usage("a name cannot be empty")));
                }
            }
            Ok(())
        };
        for key in ["label", "key", "partition"] {
            document.table.get(key).map_or(Ok(()), |value| check_names(&[key], value))?;
        }
        if matches!(self.partition, Some(Partitioning::Unused(true))) {
            return Err(document.blame(&["partition"], Error::usage("expected a property's name, or false")));
        }
        let tables = match self.result.take() {
            Some(toml::Value::Array(all)) => (0..).map(|at| Some(format!("{at}"))).zip(all).collect(),
            one => Vec::from_iter(one.map(|one| (None, one))),
        };
        for (index, table) in tables {
            let path: Vec<&str> = ["result"].into_iter().chain(index.as_deref()).collect();
            let toml::Value::Table(table) = table else {
                return Err(document.blame(&path, Error::usage("`result`: expected a table")));
            };
            let mut result: ResultTable =
                document::typed(&table).map_err(|flaw| document.blame_flaw(&path, *flaw))?;
            result.path = path.into_iter().map(String::from).collect();
            table.iter().try_for_each(|(key, value)| check_names(&result.path_of(key), value))?;
            if let Some((key, why)) = result.flaw() {
                return Err(document.blame(&result.path_of(key), Error::usage(why)));
            }
            if self.step_of(&result).is_none() {
                let mut error = Error::usage("[result] needs a step that reads");
                if let Some(file) = &result.step {
                    let reading =
                        self.steps.iter().filter(|step| !step.writes).map(|step| step.file.as_str());
                    error = Error::usage(format!("`{file}` is none of the job's reading steps"))
                        .hint(text::suggest(file, reading));
                }
                return Err(document.blame(&result.path_of("step"), error));
            }
            self.results.push(result);
        }
        Ok(())
    }

    fn check_files(&self, folder: &Path, document: &Document) -> Result<()> {
        let check = |file: &str, path: &[&str]| {
            let is_inside = Path::new(file).components().all(|part| matches!(part, Component::Normal(_)));
            if is_inside && file.ends_with(".cypher") && folder.join(file).is_file() {
                return Ok(());
            }
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            let present: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            let known = present.iter().map(String::as_str).filter(|name| name.ends_with(".cypher"));
            let error = Error::usage(format!("`{file}` is not a .cypher file in the job's folder"));
            Err(document.blame(path, error.hint(text::suggest(file, known))))
        };
        let mut names = Vec::new();
        for (key, file) in [("select", &self.select), ("estimate", &self.estimate)] {
            if let Some(file) = file {
                check(file, &[key])?;
            }
            if file.is_some() || key == "select" {
                names.push(key);
            }
        }
        for (at, step) in self.steps.iter().enumerate() {
            let index = at.to_string();
            let path = ["steps", index.as_str(), "file"];
            let name = step_name(&step.file);
            check(&step.file, &path)?;
            if names.contains(&name) {
                let error = Error::usage(format!("the name `{name}` is taken")).hint(
                    "give each step a file of its own name; `select` and `estimate` have keys of their own",
                );
                return Err(document.blame(&path, error));
            }
            names.push(name);
        }
        Ok(())
    }

    fn check_order(&self, document: &Document) -> Result<()> {
        if self.steps.is_empty() {
            return Err(document.blame(&["steps"], Error::usage("a job needs at least one step")));
        }
        for (at, step) in self.steps.iter().enumerate() {
            let problem = match step.batch {
                Some(0) => "`batch` must be at least 1",
                Some(_) if at == 0 && self.select.is_none() => "`batch` needs an earlier step's rows",
                _ if at > 0 && self.steps[at - 1].writes && !step.writes => {
                    "this step follows one that writes; move it up, or give it `writes = true`"
                }
                _ => continue,
            };
            return Err(document.blame(&["steps", &at.to_string()], Error::usage(problem)));
        }
        Ok(())
    }

    fn check_parameters(&self, document: &Document) -> Result<()> {
        let mut taken = Vec::new();
        if let Some(name) = self.keep.iter().find(|name| !self.models.contains(name)) {
            let hint = text::suggest(name, self.models.iter().map(String::as_str));
            return Err(document.blame(
                &["keep"],
                Error::usage(format!("`{name}` is none of the job's `models`")).hint(hint),
            ));
        }
        let entries = self.catalog_entries().map(|(name, key)| (name, vec![key]));
        for (name, path) in entries.chain(self.settings.keys().map(|name| (name, vec!["settings", name]))) {
            limits::check_name(name).map_err(|error| document.blame(&path, error))?;
            let is_taken = reserved::is_parameter_of_a_manifest(name) || taken.contains(&name);
            if is_taken || name.is_empty() || cypher::name(name) != *name {
                let error = Error::usage(format!("`{name}` cannot be a parameter of this job"))
                    .hint("choose a word of letters, digits and _ that no other parameter has");
                return Err(document.blame(&path, error));
            }
            taken.push(name);
        }
        Ok(())
    }
}
