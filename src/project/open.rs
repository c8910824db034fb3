//! Finds a project, and reads and checks its files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catalog::Catalog;
use super::document::Document;
use super::folder::{FILE, Project};
use super::layers::SettingRules;
use super::limits;
use super::manifest::{self, Manifest};
use super::source::holds_password;
use crate::cypher::templates::{SHARED, Templates};
use crate::error::{Error, Result};
use crate::text;

impl Project {
    /// Opens the project that [`Project::find_root`] finds.
    pub fn find(named: Option<&Path>, catalog: &'static Catalog) -> Result<Self> {
        Self::open(&Self::find_root(named)?, catalog)
    }

    /// Returns the folder `named`, or else the nearest folder upwards with a gdsrun.toml, or else the current
    /// folder.
    pub fn find_root(named: Option<&Path>) -> Result<PathBuf> {
        if let Some(folder) = named {
            std::fs::read_dir(folder).map_err(|cause| Error::file("open the project", folder, cause))?;
            return Ok(folder.into());
        }
        let here = std::env::current_dir().map_err(|cause| Error::file("open", Path::new("."), cause))?;
        Ok(here.ancestors().find(|folder| folder.join(FILE).is_file()).unwrap_or(&here).into())
    }

    /// Reads and checks the project in `root`. Without a gdsrun.toml, every setting has its default.
    pub fn open(root: &Path, catalog: &'static Catalog) -> Result<Self> {
        let file = root.join(FILE);
        let document = if file.exists() { Document::read(&file, FILE)? } else { Document::default() };
        refuse_passwords(&document)?;
        let mut project = Self {
            root: root.into(),
            templates: Templates::new(Some(root.join("queries"))),
            config: document.typed()?,
            document,
            chosen_target: None,
            catalog,
            used_jobs: Vec::new(),
            rules: catalog.jobs.iter().map(|job| (job.name.into(), Ok(job.rules.clone()))).collect(),
            manifests: BTreeMap::new(),
            areas: Default::default(),
            steps: Default::default(),
        };
        project.config.keep_dates(&project.document.table);
        for (key, share) in
            [("max_removed", project.config.max_removed), ("max_changed", project.config.max_changed)]
        {
            if share.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
                let error =
                    Error::usage(format!("`{key}` must be from 0 to 1")).hint("it is a share: 0.5 is half");
                return Err(project.document.blame(&[key], error));
            }
        }
        let is_usable = |address: &str| {
            let host = address
                .strip_prefix("https://")
                .or(address.strip_prefix("http://"))
                .and_then(|rest| rest.split('/').next());
            host.is_some_and(|host| {
                !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:".contains(c))
            }) && ["{z}", "{x}", "{y}"].iter().all(|part| address.contains(part))
        };
        if project.config.map_tiles.as_deref().is_some_and(|address| !is_usable(address)) {
            let error = Error::usage("`map_tiles` is not the address of a tile server")
                .hint("write it like https://tiles.example.com/{z}/{x}/{y}.png");
            return Err(project.document.blame(&["map_tiles"], error));
        }
        project.used_jobs =
            catalog.jobs.iter().filter(|job| !job.needs_settings || project.mentions(job.name)).collect();
        project.read_manifests()?;
        project.schema(None)?;
        for tenant in project.declared_tenants() {
            limits::check_tenant(tenant)
                .map_err(|error| project.document.blame(&["tenants", tenant], error))?;
            project.schema(Some(tenant))?;
        }
        for (path, layers) in project.layers() {
            for (job, layer) in layers {
                // A broken job.toml is reported when its job is used, and stops no other job.
                if matches!(project.rules.get(job), Some(Err(_))) {
                    continue;
                }
                let path = [&path[..], &[job]].concat();
                let rules = project.rules(job).map_err(|error| project.document.blame(&path, error))?;
                rules.defaults().under(layer).map_err(|flaw| project.document.blame_flaw(&path, *flaw))?;
            }
        }
        Ok(project)
    }

    /// Chooses one of the project's `[targets]`, whose settings and connection then apply.
    pub fn with_target(mut self, name: Option<&str>) -> Result<Self> {
        if let Some(wrong) = name.filter(|name| !self.config.targets.contains_key(*name)) {
            let hint = text::suggest(wrong, self.config.targets.keys().map(String::as_str));
            return Err(Error::usage(format!("{FILE} has no target `{wrong}`")).hint(format!(
                "{hint}; --target or GDSRUN_TARGET names it, and [targets.NAME] declares it"
            )));
        }
        self.chosen_target = name.map(String::from);
        Ok(self)
    }

    /// Whether gdsrun.toml has settings for the job, or names it in `[build]`.
    fn mentions(&self, job: &str) -> bool {
        let mut built = self.config.build.iter().flat_map(|(name, needs)| needs.iter().chain([name]));
        built.any(|name| name == job) || self.layers().iter().any(|(_, layers)| layers.contains_key(job))
    }

    /// Reads the job.toml of each folder in `queries/` that has one.
    fn read_manifests(&mut self) -> Result<()> {
        let folders = std::fs::read_dir(self.queries()).into_iter().flatten().flatten();
        let jobs = folders.filter(|folder| folder.path().join(manifest::FILE).is_file());
        for job in jobs.filter_map(|folder| folder.file_name().into_string().ok()) {
            // The files of such a job would be taken for edits of the built-in steps.
            if self.catalog.job(&job).is_some() || job == SHARED {
                let error = Error::usage(format!("`{job}` is the folder of built-in steps"))
                    .within(format_args!("queries/{job}/{}", manifest::FILE));
                return Err(error.hint(format!("give your job another name, such as `my_{job}`")));
            }
            let manifest = Manifest::read(&self.queries(), &job).map(Arc::new);
            if let Ok(manifest) = &manifest {
                self.manifests.insert(job.clone(), manifest.clone());
            }
            self.rules.insert(job, manifest.map(|manifest| SettingRules::like(&manifest.settings)));
        }
        Ok(())
    }
}

/// Refuses a password in `[sources]`. This must come before any other check of the file, because their errors
/// quote the line that they are about, and so could print the password.
fn refuse_passwords(document: &Document) -> Result<()> {
    for (name, source) in document.table.get("sources").and_then(toml::Value::as_table).into_iter().flatten()
    {
        let is_secret = |(key, value): (&String, &toml::Value)| {
            key.to_lowercase().contains("password")
                || key != "query" && value.as_str().is_some_and(holds_password)
        };
        if let Some((key, _)) = source.as_table().into_iter().flatten().find(|entry| is_secret(*entry)) {
            return Err(Error::usage(format!("{FILE}: `sources.{name}.{key}` holds a password"))
                .hint("take it out of the file, and set PGPASSWORD or use ~/.pgpass"));
        }
    }
    Ok(())
}
