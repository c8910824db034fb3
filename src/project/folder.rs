//! An open project, which gives each tenant its schema and each region its settings.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::catalog::{Catalog, Definition};
use super::config::{Config, Layers, RegionsConfig, TenantId};
use super::document::Document;
use super::layers::{Override, SettingRules};
use super::limits;
use super::manifest::{self, Manifest};
use super::schema::Schema;
use super::target::Target;
use super::tenant::{Region, Scheme, Tenant};
use crate::cypher::templates::{SHARED, Templates};
use crate::cypher::{self, Statement, Value};
use crate::error::{Error, Result};
use crate::formats::regions::{self, RegionFile};
use crate::geo::Areas;
use crate::text;

/// The name of the project's settings file.
pub const FILE: &str = "gdsrun.toml";

/// The tenant's name where the schema has no tenants.
pub const NO_TENANT: &str = "default";

/// A project's folder, with its gdsrun.toml and its jobs' manifests read and checked.
pub struct Project {
    pub root: PathBuf,
    pub templates: Templates,
    pub config: Config,
    pub catalog: &'static Catalog,
    /// The built-in jobs that the project uses; see [`Definition::needs_settings`].
    pub(super) used_jobs: Vec<&'static Definition>,
    pub(super) document: Document,
    /// The name of the `[targets]` entry that applies, if one was chosen.
    pub chosen_target: Option<String>,
    /// The rules for each job's settings, by the job's name.
    pub(super) rules: BTreeMap<String, Result<SettingRules>>,
    /// The manifests of the user's own jobs. A broken one is an error in `rules` instead, and stops no other
    /// job.
    pub(super) manifests: BTreeMap<String, Arc<Manifest>>,
    /// A cache of parsed GeoJSON files, by path and name property, since many tenants may share one large
    /// file.
    pub(super) areas: Mutex<HashMap<RegionFile, Arc<Areas>>>,
    /// A cache of rendered steps; see [`Project::remembered`].
    pub(super) steps: Mutex<HashMap<String, RenderedStep>>,
}

/// A step's template after Jinja has rendered it.
#[derive(Clone)]
pub struct RenderedStep {
    pub statement: Statement,
    /// Whether the user wrote or edited the file. This is false for a built-in template and for an unedited
    /// copy.
    pub is_users: bool,
}

impl Project {
    /// Returns the rendered step that is cached under `key`, and calls `make` only the first time. Most
    /// regions render a step to the same text.
    pub fn remembered(
        &self,
        key: String,
        make: impl FnOnce() -> Result<RenderedStep>,
    ) -> Result<RenderedStep> {
        let mut steps = self.steps.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match steps.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(make()?).clone(),
        })
    }

    /// Returns the path of the project's `queries/` folder.
    pub fn queries(&self) -> PathBuf {
        self.root.join("queries")
    }

    /// Lists the names of the built-in jobs and of the user's own.
    pub fn jobs(&self) -> impl Iterator<Item = &str> {
        self.rules.keys().map(String::as_str)
    }

    /// Whether the job is the user's own, or a built-in one that the project uses.
    pub fn uses(&self, job: &str) -> bool {
        self.catalog.job(job).is_none() || self.used_jobs.iter().any(|used| used.name == job)
    }

    /// Lists the tenants that have an entry in gdsrun.toml.
    pub fn declared_tenants(&self) -> impl Iterator<Item = &str> {
        self.config.tenants.keys().map(String::as_str)
    }

    /// Lists the project's databases: first `None`, which stands for the connection's, and then the tenants'
    /// own.
    pub fn databases(&self) -> BTreeSet<Option<&str>> {
        self.config.tenants.values().map(|tenant| tenant.database.as_deref()).chain([None]).collect()
    }

    /// Returns a tenant's schema, or for `None` the schema of all tenants that have none of their own.
    pub fn schema(&self, tenant: Option<&str>) -> Result<Schema> {
        let own = tenant.and_then(|name| self.config.tenants.get(name)?.schema.clone());
        let path = match tenant {
            Some(name) if own.is_some() => vec!["tenants", name, "schema"],
            _ => vec!["schema"],
        };
        let table: toml::Table = self.config.schema.clone().into_iter().chain(own).flatten().collect();
        Schema::read(&table, self.catalog, &self.used_jobs)
            .map_err(|flaw| self.document.blame_flaw(&path, *flaw))
    }

    /// Looks up a tenant. The name may be left out only if the schema has no tenant property, and the project
    /// declares at most one tenant.
    pub fn tenant(&self, name: Option<&str>) -> Result<Tenant> {
        if let Some(name) = name {
            limits::check_tenant(name)?;
        }
        let schema = self.schema(name)?;
        let declared: Vec<&str> = self.declared_tenants().collect();
        let name = match (name, schema.tenant_property(), &declared[..]) {
            (Some(name), Some(_), _) | (Some(name), None, []) => name,
            (Some(name), None, _) if declared.contains(&name) => name,
            (Some(name), None, _) => {
                return Err(Error::usage(format!("{FILE} has no tenant `{name}`"))
                    .hint(text::suggest(name, declared)));
            }
            (None, None, []) => NO_TENANT,
            (None, None, [only]) => return self.tenant(Some(only)),
            (None, ..) => {
                return Err(Error::usage("no tenant is named").hint(format!(
                    "add --tenant NAME; if your nodes have no tenants, set `tenant = false` under [schema] in {FILE}"
                )));
            }
        };
        let config = self.config.tenants.get(name);
        let id = config.and_then(|config| config.id.as_ref()).map(|id| match id {
            TenantId::Integer(number) => Value::from(*number),
            TenantId::Text(text) => text.into(),
        });
        if let Some(id) = &id {
            let blame = |error| self.document.blame(&["tenants", name, "id"], error);
            limits::check_tenant(&id.plain()).map_err(blame)?;
        }
        Ok(Tenant {
            name: name.into(),
            id_is_settled: id.is_some(),
            id: id.unwrap_or_else(|| name.into()),
            declared: config.is_some(),
            database: config.and_then(|config| config.database.clone()),
            schema,
            scheme: self.scheme(name)?,
            map_tiles: self.config.map_tiles.clone(),
        })
    }

    /// Returns the job on one region, with every layer of settings applied.
    pub fn target(
        &self,
        job: &str,
        tenant: &Arc<Tenant>,
        region: Region,
        sets: &[Override],
    ) -> Result<Target> {
        let mut settings = self.rules(job)?.defaults();
        // Reading the schema has checked only the names of the jobs that the project uses.
        if let Some(built_in) = self.catalog.job(job) {
            tenant.schema.check_names(built_in).map_err(|flaw| flaw.error)?;
        }
        let own = self.config.tenants.get(&tenant.name);
        let regional = own.and_then(|own| own.region.get(&region.name)?.jobs.as_ref());
        let of_target = self.chosen_target.as_ref().and_then(|name| self.config.targets[name].jobs.as_ref());
        for layers in [self.config.jobs.as_ref(), of_target, own.and_then(|own| own.jobs.as_ref()), regional]
        {
            if let Some(layer) = layers.and_then(|layers| layers.get(job)) {
                settings = settings.under(layer).map_err(|flaw| flaw.error)?;
            }
        }
        if !sets.is_empty() {
            let known = self.known_params(job);
            let known: Vec<&str> = known.iter().map(String::as_str).collect();
            settings = sets.iter().try_fold(settings, |below, set| below.overridden(set, &known))?;
        }
        let derived = (self.catalog.derive)(&settings);
        Ok(Target {
            job: job.into(),
            tenant: tenant.clone(),
            region,
            settings,
            derived,
            is_read_by_tenant: false,
            is_read_in_shares: false,
        })
    }

    /// Returns a placeholder for any tenant that has no entry in gdsrun.toml, and for a project without
    /// tenants.
    pub fn unnamed_tenant(&self) -> Result<Tenant> {
        Ok(Tenant {
            name: NO_TENANT.into(),
            id: NO_TENANT.into(),
            id_is_settled: true,
            declared: false,
            database: None,
            schema: self.schema(None)?,
            scheme: Scheme::Whole,
            map_tiles: self.config.map_tiles.clone(),
        })
    }

    /// Returns the job's manifest, or `None` for a built-in job.
    pub fn manifest(&self, job: &str) -> Result<Option<Arc<Manifest>>> {
        self.rules(job).map(|_| self.manifests.get(job).cloned())
    }

    pub(super) fn rules(&self, job: &str) -> Result<&SettingRules> {
        let hint = || {
            if self.queries().join(job).is_dir() {
                format!("queries/{job}/ needs a {}", manifest::FILE)
            } else {
                text::suggest(job, self.jobs())
            }
        };
        let rules = self
            .rules
            .get(job)
            .ok_or_else(|| Error::usage(format!("there is no job `{job}`")).hint(hint()))?;
        rules.as_ref().map_err(Error::clone)
    }

    /// Whether `--set` can give the job a value of this name.
    pub fn has_setting(&self, job: &str, name: &str) -> bool {
        self.rules(job).is_ok_and(|rules| rules.defaults().own().contains_key(name))
            || self.known_params(job).iter().any(|known| known == name)
    }

    /// Points `error` at the key of gdsrun.toml that has this path.
    pub fn blame(&self, path: &[&str], error: Error) -> Error {
        self.document.blame(path, error)
    }

    /// Lists the `params` that any layer gives the job, and the `$parameters` that the project's own
    /// templates for it mention.
    fn known_params(&self, job: &str) -> Vec<String> {
        let given =
            self.layers().into_iter().filter_map(|(_, layers)| layers.get(job)?.get("params")?.as_table());
        let shared = self.catalog.job(job).filter(|job| job.has_shared_steps).map(|_| SHARED);
        let folders = [job].into_iter().chain(shared).map(|folder| self.queries().join(folder));
        let files = folders.flat_map(std::fs::read_dir).flatten().flatten();
        let sources: Vec<String> =
            files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
        let mentioned = sources.iter().flat_map(|source| cypher::code(source));
        let mentioned =
            mentioned.filter(|token| token.kind == cypher::TokenKind::Parameter).map(|token| token.name());
        given.flat_map(|params| params.keys().cloned()).chain(mentioned).collect()
    }

    /// Lists every `jobs` table of gdsrun.toml, with the path of keys that leads to it.
    pub(super) fn layers(&self) -> Vec<(Vec<&str>, &Layers)> {
        let mut all = vec![(vec!["jobs"], &self.config.jobs)];
        all.extend(
            self.config.targets.iter().map(|(name, target)| (vec!["targets", name, "jobs"], &target.jobs)),
        );
        for (name, tenant) in &self.config.tenants {
            all.push((vec!["tenants", name, "jobs"], &tenant.jobs));
            for (region, config) in &tenant.region {
                all.push((vec!["tenants", name, "region", region, "jobs"], &config.jobs));
            }
        }
        all.into_iter().filter_map(|(path, layers)| Some((path, layers.as_ref()?))).collect()
    }

    /// Whether gdsrun.toml gives the job settings of its own in one region.
    pub fn has_regional_settings(&self, job: &str, tenant: &str, region: &str) -> bool {
        let layers =
            self.config.tenants.get(tenant).and_then(|tenant| tenant.region.get(region)?.jobs.as_ref());
        layers.is_some_and(|layers| layers.contains_key(job))
    }

    /// Lists the tenant's regions that have settings of their own.
    pub fn configured_regions(&self, tenant: &str) -> impl Iterator<Item = &str> {
        self.config
            .tenants
            .get(tenant)
            .into_iter()
            .flat_map(|tenant| tenant.region.keys().map(String::as_str))
    }

    /// Reads how a tenant is divided into regions. This happens only for the tenants that a command is about,
    /// so that one tenant's broken GeoJSON file stops no other.
    fn scheme(&self, tenant: &str) -> Result<Scheme> {
        let path = ["tenants", tenant, "regions"];
        let blame = |error| self.document.blame(&path, error);
        let scheme = match self.config.tenants.get(tenant).and_then(|tenant| tenant.regions.as_ref()) {
            None => Scheme::Whole,
            Some(RegionsConfig { file: Some(file), name, layer, crs, property: None, boxes: None }) => {
                let name = name.clone().unwrap_or_else(|| "name".into());
                Scheme::Areas(self.areas(RegionFile {
                    file: file.clone(),
                    name,
                    layer: layer.clone(),
                    crs: crs.clone(),
                })?)
            }
            Some(RegionsConfig {
                property: Some(property),
                file: None,
                name: None,
                layer: None,
                crs: None,
                boxes: None,
            }) => {
                limits::check_name(property).map_err(blame)?;
                Scheme::Property(property.clone())
            }
            Some(RegionsConfig {
                boxes: Some(boxes),
                file: None,
                name: None,
                layer: None,
                crs: None,
                property: None,
            }) => {
                let mut boxes = Vec::from_iter(boxes.clone());
                let path = [&path[..], &["boxes"]].concat();
                let order = self.document.keys(&path);
                boxes.sort_by_cached_key(|(name, _)| order.get(name).copied());
                Scheme::Areas(Arc::new(Areas::from_boxes(boxes).map_err(blame)?))
            }
            Some(_) => {
                return Err(blame(Error::usage(
                    "`regions` takes one of `file` (with `name`, `layer` and `crs`), `property` and `boxes`",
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

    fn areas(&self, key: RegionFile) -> Result<Arc<Areas>> {
        let mut known = self.areas.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(areas) = known.get(&key) {
            return Ok(areas.clone());
        }
        let areas = Arc::new(regions::read(&self.root, &key)?);
        known.insert(key, areas.clone());
        Ok(areas)
    }
}
