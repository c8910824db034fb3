//! Every job, tenant and region that the settings name, rendered without a server.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cypher::{self, Value};
use crate::error::{Error, Result};
use crate::jobs;
use crate::project::{Extent, Override, Project, Region, Scheme, Target, Tenant};
use crate::run::Job;
use crate::run::step::Step;
use crate::run::{render_steps, test_declarations};

/// The parameters that say whose case it is, and where.
pub const OF_THE_PLACE: [&str; 7] =
    ["region", "region_values", "west", "south", "east", "north", "lon_scale"];

pub struct Case {
    pub job: Arc<dyn Job>,
    /// `None` for any tenant without an entry in gdsrun.toml.
    pub tenant: Option<String>,
    /// `None` for any value of the region property without an entry.
    pub region: Option<String>,
    pub target: Target,
    /// Its steps, and then its tests.
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Cases {
    pub rendered: Vec<Case>,
    /// Each distinct one once.
    pub errors: Vec<Error>,
    /// Why a job works only for the tenants in gdsrun.toml.
    pub for_other_tenants: Vec<Error>,
}

/// Which cases to render; by default, all.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub job: Option<&'a str>,
    pub tenant: Option<&'a str>,
    pub regions: &'a [String],
    pub sets: &'a [Override],
}

impl Cases {
    pub fn all(project: &Project) -> Self {
        Self::of(project, Filter::default())
    }

    pub fn of(project: &Project, filter: Filter) -> Self {
        let mut cases = Self::default();
        let names = filter.job.map_or_else(|| project.jobs().collect(), |name| vec![name]);
        for name in names {
            match jobs::find(project, name) {
                Ok(job) => cases.add_job(project, &job, filter),
                Err(error) => cases.fail(error),
            }
        }
        cases
    }

    /// The cases, unless one of them failed.
    pub fn complete(self) -> Result<Vec<Case>> {
        self.errors.into_iter().next().map_or(Ok(self.rendered), Err)
    }

    fn add_job(&mut self, project: &Project, job: &Arc<dyn Job>, filter: Filter) {
        let named = filter.tenant.map_or_else(|| project.declared_tenants().collect(), |name| vec![name]);
        let (start, mut others, mut own) = (self.rendered.len(), Self::default(), Self::default());
        if filter.tenant.is_none() && filter.regions.is_empty() || named.is_empty() {
            others.add_tenant(project, job, None, filter);
        }
        named.iter().for_each(|name| own.add_tenant(project, job, Some(name), filter));
        // A template may use `params` that only the declared tenants have.
        if !named.is_empty() && own.errors.is_empty() {
            self.for_other_tenants.append(&mut others.errors);
        }
        self.rendered.splice(start.., others.rendered.into_iter().chain(own.rendered));
        others.errors.into_iter().chain(own.errors).for_each(|error| self.fail(error));
    }

    fn add_tenant(&mut self, project: &Project, job: &Arc<dyn Job>, name: Option<&str>, filter: Filter) {
        let tenant = match name.map_or_else(|| project.unnamed_tenant(), |name| project.tenant(Some(name))) {
            Ok(tenant) => tenant,
            Err(error) => return self.fail(error),
        };
        let is_in_use = filter.job.is_some() || !jobs::always_gives_way(project, &**job, &tenant.schema);
        if is_in_use && let Err(error) = jobs::check_claims(project, &**job, &tenant) {
            self.fail(error);
        }
        let (tenant, tests) = (Arc::new(job.adapt(tenant)), test_declarations(project, &**job));
        let regions = match regions(project, &tenant, filter) {
            Ok(regions) => regions,
            Err(error) => return self.fail(error),
        };
        for region in regions {
            let target = match project.target(job.name(), &tenant, region, filter.sets) {
                Ok(target) => target,
                Err(error) => return self.fail(error),
            };
            let mut steps = Vec::new();
            match job.steps(project, &target) {
                Ok(declarations) => {
                    steps.extend(declarations.iter().map(|step| step.render(project, &target)))
                }
                Err(error) => self.fail(error),
            }
            let mut steps = Vec::from_iter(
                steps.into_iter().filter_map(|step| step.map_err(|error| self.fail(error)).ok()),
            );
            if let Err(error) = job.check_steps(&steps) {
                self.fail(error);
            }
            let rendered = tests.iter().map(|test| test.render(project, &target));
            steps.extend(rendered.filter_map(|test| test.map_err(|error| self.fail(error)).ok()));
            let region = Some(target.region.name.clone()).filter(|name| !name.is_empty());
            self.rendered.push(Case {
                job: job.clone(),
                tenant: name.map(String::from),
                region,
                target,
                steps,
            });
        }
    }

    fn fail(&mut self, error: Error) {
        if !self.errors.iter().any(|known| known.message == error.message) {
            self.errors.push(error);
        }
    }
}

/// The region without a name stands for those that only the data can tell.
fn regions(project: &Project, tenant: &Tenant, filter: Filter) -> Result<Vec<Region>> {
    match &tenant.scheme {
        Scheme::Property(property) => {
            let mut names = Vec::from_iter(filter.regions.iter().map(String::as_str));
            if names.is_empty() {
                names.extend([""].into_iter().chain(project.configured_regions(&tenant.name)));
            }
            let extent = |name: &str| Extent::Values(property.clone(), vec![name.into()]);
            Ok(names.into_iter().map(|name| Region { name: name.into(), extent: extent(name) }).collect())
        }
        scheme => Region::choose(scheme.regions().unwrap_or_default(), filter.regions, &tenant.name),
    }
}

impl Case {
    /// The same case before its region's own settings.
    pub fn of_the_tenant(&self, project: &Project) -> Option<Self> {
        let region = Region { name: String::new(), extent: self.target.region.extent.clone() };
        let target = project.target(self.job.name(), &self.target.tenant, region, &[]).ok()?;
        let mut steps = render_steps(project, &*self.job, &target).ok()?;
        for test in test_declarations(project, &*self.job) {
            steps.push(test.render(project, &target).ok()?);
        }
        Some(Self { job: self.job.clone(), tenant: self.tenant.clone(), region: None, target, steps })
    }

    /// Every setting, and every other parameter that a step uses, as Cypher.
    pub fn parameters(&self) -> BTreeMap<String, String> {
        let settings = self.target.settings.own().into_iter().chain(self.target.settings.free());
        let used = self.steps.iter().flat_map(|step| step.query.parameters.clone());
        let mut shown =
            BTreeMap::from_iter(settings.chain(used).map(|(name, value)| (name, literal(&value))));
        let open = |kind| format!("null /* {kind}, from the run */");
        for (name, kind) in self.steps.iter().flat_map(|step| &step.placeholders) {
            shown.insert(name.clone(), open(*kind));
        }
        for (name, kind, is_open) in [
            ("tenant", "STRING or INTEGER", self.tenant.is_none()),
            ("region", "STRING", self.region.is_none()),
            ("region_values", "LIST<ANY>", self.region.is_none()),
        ] {
            shown
                .entry(name.into())
                .and_modify(|value| *value = if is_open { open(kind) } else { value.clone() });
        }
        shown
    }

    /// What decides the result, and is neither Cypher nor a parameter.
    pub fn facts(&self) -> BTreeMap<&'static str, String> {
        let (tenant, mut facts) = (&self.target.tenant, BTreeMap::new());
        facts.extend(tenant.database.as_ref().map(|name| ("database", cypher::string(name))));
        if let Extent::Area(areas, index) = &self.target.region.extent {
            facts.insert("geometry", areas.digest(*index));
            facts.insert("regions in order", Value::from_iter(areas.names()).to_string());
        }
        facts
    }

    /// Such as `tenant 'acme', region 'north'`, on one line.
    pub fn whose(&self) -> String {
        let tenant = self.tenant.as_ref().map(|name| format!("tenant {}", cypher::string(name)));
        let region = self.region.as_ref().map(|name| format!("region {}", cypher::string(name)));
        let tenant = tenant.unwrap_or("any tenant without settings of its own".into());
        format!("{tenant}, {}", region.unwrap_or("any region without settings of its own".into()))
    }
}

/// Machines differ in a cosine's last digit, which must not show as a change.
fn literal(value: &Value) -> String {
    match value {
        Value::Float(number) => {
            format!("{number:.12e}").parse().map_or(value.clone(), Value::Float).to_string()
        }
        _ => value.to_string(),
    }
}

/// A line for cypher-shell or Neo4j Browser.
pub fn parameter_line(name: &str, value: &str) -> String {
    format!(":param {} => {value};", cypher::name(name))
}
