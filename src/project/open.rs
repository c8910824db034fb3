//! Finds a project, and reads and checks its files.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, PoisonError};

use super::config::RegionsConfig;
use super::document::Document;
use super::layers::Rules;
use super::manifest::{self, Manifest};
use super::settings::{ClusterSettings, SnapSettings};
use super::{FILE, Project, Scheme, limits};
use crate::cypher::templates::Templates;
use crate::error::{Error, Result};
use crate::geo::Areas;
use crate::text;

const LARGEST_GEOJSON: u64 = 256 << 20;

impl Project {
    /// The project in `named`, or else the nearest folder upwards with a gdsrun.toml, or else this folder.
    pub fn find(named: Option<&Path>) -> Result<Self> {
        if let Some(folder) = named {
            std::fs::read_dir(folder).map_err(|cause| Error::file("open the project", folder, cause))?;
            return Self::open(folder);
        }
        let here = std::env::current_dir().map_err(|cause| Error::file("open", Path::new("."), cause))?;
        Self::open(here.ancestors().find(|folder| folder.join(FILE).is_file()).unwrap_or(&here))
    }

    pub fn open(root: &Path) -> Result<Self> {
        let file = root.join(FILE);
        let document = if file.exists() { Document::read(&file, FILE)? } else { Document::default() };
        let mut project = Self {
            root: root.into(),
            templates: Templates::new(Some(root.join("queries"))),
            config: document.typed()?,
            document,
            rules: BTreeMap::from([
                ("cluster".into(), Ok(Rules::of::<ClusterSettings>())),
                ("snap".into(), Ok(Rules::of::<SnapSettings>())),
            ]),
            manifests: BTreeMap::new(),
            areas: Default::default(),
            steps: Default::default(),
        };
        project.config.keep_dates(&project.document.table);
        if project.config.max_removed.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            let error = Error::usage("`max_removed` must be from 0 to 1").hint("it is a share: 0.5 is half");
            return Err(project.document.blame(&["max_removed"], error));
        }
        project.read_manifests();
        project.schema(None)?;
        for tenant in project.declared_tenants() {
            limits::check_tenant(tenant)
                .map_err(|error| project.document.blame(&["tenants", tenant], error))?;
            project.schema(Some(tenant))?;
        }
        for (path, layers) in project.layers() {
            for (job, layer) in
                layers.iter().filter(|(job, _)| !matches!(project.rules.get(*job), Some(Err(_))))
            {
                let path = [&path[..], &[job]].concat();
                let rules = project.rules(job).map_err(|error| project.document.blame(&path, error))?;
                rules.defaults().under(layer).map_err(|flaw| project.document.blame_flaw(&path, *flaw))?;
            }
        }
        Ok(project)
    }

    fn read_manifests(&mut self) {
        let folders = std::fs::read_dir(self.queries()).into_iter().flatten().flatten();
        let jobs = folders.filter(|folder| folder.path().join(manifest::FILE).is_file());
        for job in jobs.filter_map(|folder| folder.file_name().into_string().ok()) {
            let manifest = Manifest::read(&self.queries(), &job).map(Arc::new);
            self.manifests.extend(manifest.iter().map(|manifest| (job.clone(), manifest.clone())));
            self.rules.insert(job, manifest.map(|manifest| Rules::like(&manifest.settings)));
        }
    }

    /// Read only for the tenants that a command is about, so that one's broken file stops no other.
    pub(super) fn scheme(&self, tenant: &str) -> Result<Scheme> {
        let path = ["tenants", tenant, "regions"];
        let blame = |error| self.document.blame(&path, error);
        let scheme = match self.config.tenants.get(tenant).and_then(|tenant| tenant.regions.as_ref()) {
            None => Scheme::Whole,
            Some(RegionsConfig { file: Some(file), name, property: None, boxes: None }) => {
                Scheme::Areas(self.areas(file, name.as_deref().unwrap_or("name"))?)
            }
            Some(RegionsConfig { property: Some(property), file: None, name: None, boxes: None }) => {
                limits::check_name(property).map_err(blame)?;
                Scheme::Property(property.clone())
            }
            Some(RegionsConfig { boxes: Some(boxes), file: None, name: None, property: None }) => {
                let mut boxes = Vec::from_iter(boxes.clone());
                let path = [&path[..], &["boxes"]].concat();
                let order = self.document.keys(&path);
                boxes.sort_by_cached_key(|(name, _)| order.get(name).copied());
                Scheme::Areas(Arc::new(Areas::from_boxes(boxes).map_err(blame)?))
            }
            Some(_) => {
                return Err(blame(Error::usage(
                    "`regions` takes one of `file` (with `name`), `property` and `boxes`",
                )));
            }
        };
        let Some(regions) = scheme.regions() else { return Ok(scheme) };
        let names = || regions.iter().map(|region| region.name.as_str());
        names().try_for_each(limits::check_region).map_err(blame)?;
        match self.configured_regions(tenant).find(|wanted| !names().any(|name| name == *wanted)) {
            Some(wrong) => Err(self.document.blame(
                &["tenants", tenant, "region", wrong],
                Error::usage(format!("tenant `{tenant}` has no region `{wrong}`"))
                    .hint(text::suggest(wrong, names())),
            )),
            None => Ok(scheme),
        }
    }

    fn areas(&self, file: &Path, name: &str) -> Result<Arc<Areas>> {
        let mut known = self.areas.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (file.to_owned(), name.to_owned());
        if let Some(areas) = known.get(&key) {
            return Ok(areas.clone());
        }
        let source = text::read(&self.root.join(file), LARGEST_GEOJSON)?;
        let areas = Arc::new(Areas::from_geojson(&file.display().to_string(), &source, name)?);
        known.insert(key, areas.clone());
        Ok(areas)
    }
}
