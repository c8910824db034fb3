//! A project's folder: its settings, tenants, regions and jobs' manifests. Nothing here needs a server.

pub mod config;
mod conform;
pub mod copies;
mod document;
mod layers;
pub mod limits;
pub mod manifest;
mod open;
pub mod settings;
mod target;
mod tenant;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use self::config::{Config, Layers, Schema, TenantId};
use self::document::Document;
pub use self::layers::Override;
use self::layers::Rules;
use self::manifest::Manifest;
pub use self::target::Target;
pub use self::tenant::{Extent, Region, Scheme, Tenant};
use crate::cypher::Statement;
use crate::cypher::templates::Templates;
use crate::cypher::{self, Value};
use crate::error::{Error, Result};
use crate::geo::Areas;
use crate::text;

pub const FILE: &str = "gdsrun.toml";

/// The tenant's name where the schema has no tenants.
pub const NO_TENANT: &str = "default";

pub struct Project {
    pub root: PathBuf,
    pub templates: Templates,
    pub config: Config,
    document: Document,
    /// By job.
    rules: BTreeMap<String, Result<Rules>>,
    /// Of the user's own jobs. A broken one is an error in `rules`, and stops no other job.
    manifests: BTreeMap<String, Arc<Manifest>>,
    /// By file and name property, since many tenants may share one large file.
    areas: Mutex<HashMap<(PathBuf, String), Arc<Areas>>>,
    steps: Mutex<HashMap<String, FilledIn>>,
}

/// A step's template after Jinja.
#[derive(Clone)]
pub struct FilledIn {
    pub statement: Statement,
    /// Its file is the project's, and not a built-in one or an unedited copy.
    pub is_users: bool,
}

impl Project {
    /// Most regions fill a step in alike, so each key is made once.
    pub fn remembered(&self, key: String, make: impl FnOnce() -> Result<FilledIn>) -> Result<FilledIn> {
        let mut steps = self.steps.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match steps.entry(key) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(make()?).clone(),
        })
    }

    pub fn queries(&self) -> PathBuf {
        self.root.join("queries")
    }

    pub fn jobs(&self) -> impl Iterator<Item = &str> {
        self.rules.keys().map(String::as_str)
    }

    pub fn declared_tenants(&self) -> impl Iterator<Item = &str> {
        self.config.tenants.keys().map(String::as_str)
    }

    /// The tenants' own databases, after `None` for the connection's.
    pub fn databases(&self) -> BTreeSet<Option<&str>> {
        self.config.tenants.values().map(|tenant| tenant.database.as_deref()).chain([None]).collect()
    }

    /// The schema of a tenant, or of all that have none of their own.
    pub fn schema(&self, tenant: Option<&str>) -> Result<Schema> {
        let own = tenant.and_then(|name| self.config.tenants.get(name)?.schema.clone());
        let path =
            tenant.filter(|_| own.is_some()).map_or(vec!["schema"], |name| vec!["tenants", name, "schema"]);
        let table: toml::Table = self.config.schema.clone().into_iter().chain(own).flatten().collect();
        let schema: Schema =
            document::typed(&table).map_err(|flaw| self.document.blame_flaw(&path, *flaw))?;
        for (key, setting) in &table {
            limits::check_names_in(setting)
                .map_err(|error| self.document.blame(&[&path[..], &[key]].concat(), error))?;
        }
        let empty = table.iter().find(|(_, name)| name.as_str() == Some(""));
        match empty.map(|(key, _)| (key.as_str(), "a name cannot be empty")).or(schema.flaw()) {
            Some((key, why)) => Err(self
                .document
                .blame(&[&path[..], &[key]].concat(), Error::usage(format!("`{key}`: {why}")))),
            None => Ok(schema),
        }
    }

    /// Only a project without a tenant property can do without a name.
    pub fn tenant(&self, name: Option<&str>) -> Result<Tenant> {
        name.into_iter().try_for_each(limits::check_tenant)?;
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
        let blame = |error| self.document.blame(&["tenants", name, "id"], error);
        id.iter().try_for_each(|id| limits::check_tenant(&id.plain())).map_err(blame)?;
        Ok(Tenant {
            name: name.into(),
            id_is_settled: id.is_some(),
            id: id.unwrap_or_else(|| name.into()),
            declared: config.is_some(),
            database: config.and_then(|config| config.database.clone()),
            schema,
            scheme: self.scheme(name)?,
        })
    }

    /// The job on one region, with every layer of settings applied.
    pub fn target(
        &self,
        job: &str,
        tenant: &Arc<Tenant>,
        region: Region,
        sets: &[Override],
    ) -> Result<Target> {
        let mut settings = self.rules(job)?.defaults();
        let own = self.config.tenants.get(&tenant.name);
        let regional = own.and_then(|own| own.region.get(&region.name)?.jobs.as_ref());
        for layers in [self.config.jobs.as_ref(), own.and_then(|own| own.jobs.as_ref()), regional] {
            if let Some(layer) = layers.and_then(|layers| layers.get(job)) {
                settings = settings.under(layer).map_err(|flaw| flaw.error)?;
            }
        }
        if !sets.is_empty() {
            let known = self.known_params(job);
            let known: Vec<&str> = known.iter().map(String::as_str).collect();
            settings = sets.iter().try_fold(settings, |below, set| below.overridden(set, &known))?;
        }
        Ok(Target { job: job.into(), tenant: tenant.clone(), region, settings })
    }

    /// Stands for any tenant without an entry in gdsrun.toml, and for none.
    pub fn unnamed_tenant(&self) -> Result<Tenant> {
        let (name, schema) = (NO_TENANT.to_owned(), self.schema(None)?);
        let (id, scheme) = (Value::from(&name), Scheme::Whole);
        Ok(Tenant { name, id, id_is_settled: true, declared: false, database: None, schema, scheme })
    }

    /// Of a job that is not built in.
    pub fn manifest(&self, job: &str) -> Result<Arc<Manifest>> {
        self.rules(job).map(|_| self.manifests[job].clone())
    }

    fn rules(&self, job: &str) -> Result<&Rules> {
        let hint = || match self.queries().join(job).is_dir() {
            true => format!("queries/{job}/ needs a {}", manifest::FILE),
            false => text::suggest(job, self.jobs()),
        };
        let rules = self
            .rules
            .get(job)
            .ok_or_else(|| Error::usage(format!("there is no job `{job}`")).hint(hint()))?;
        rules.as_ref().map_err(Error::clone)
    }

    /// The `params` that a layer gives, and the `$parameters` that the project's own templates mention.
    fn known_params(&self, job: &str) -> Vec<String> {
        let given =
            self.layers().into_iter().filter_map(|(_, layers)| layers.get(job)?.get("params")?.as_table());
        let files = std::fs::read_dir(self.queries().join(job)).into_iter().flatten().flatten();
        let sources: Vec<String> =
            files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
        let mentioned = sources.iter().flat_map(|source| cypher::code(source));
        let mentioned =
            mentioned.filter(|token| token.kind == cypher::Kind::Parameter).map(|token| token.name());
        given.flat_map(|params| params.keys().cloned()).chain(mentioned).collect()
    }

    /// Every `jobs` table of the file, with its path.
    fn layers(&self) -> Vec<(Vec<&str>, &Layers)> {
        let mut all = vec![(vec!["jobs"], &self.config.jobs)];
        for (name, tenant) in &self.config.tenants {
            all.push((vec!["tenants", name, "jobs"], &tenant.jobs));
            for (region, config) in &tenant.region {
                all.push((vec!["tenants", name, "region", region, "jobs"], &config.jobs));
            }
        }
        all.into_iter().filter_map(|(path, layers)| Some((path, layers.as_ref()?))).collect()
    }

    /// The regions that have settings of their own.
    pub fn configured_regions(&self, tenant: &str) -> impl Iterator<Item = &str> {
        self.config
            .tenants
            .get(tenant)
            .into_iter()
            .flat_map(|tenant| tenant.region.keys().map(String::as_str))
    }
}
