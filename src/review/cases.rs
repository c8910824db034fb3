//! Renders the steps of every job, tenant and region that the settings name, without a server.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::cypher::{self, Value};
use crate::error::{Error, Result};
use crate::jobs;
use crate::project::{Extent, Override, Project, Region, Scheme, Target, Tenant};
use crate::run::Job;
use crate::run::step::{Declaration, Step};
use crate::run::{render_steps, test_declarations};

/// The parameters that describe a case's region, and so differ from one region to the next.
pub const OF_THE_PLACE: [&str; 7] =
    ["region", "region_values", "west", "south", "east", "north", "lon_scale"];

/// A case is one job for one tenant and one region, with its steps rendered.
pub struct Case {
    pub job: Arc<dyn Job>,
    /// The tenant's name. `None` stands for any tenant without an entry in gdsrun.toml.
    pub tenant: Option<String>,
    /// The region's name. `None` stands for any value of the region property without an entry in gdsrun.toml.
    pub region: Option<String>,
    pub target: Target,
    /// The job's steps, followed by its tests.
    pub steps: Vec<Step>,
}

/// The cases of a project, and the errors that rendering them gave.
#[derive(Default)]
pub struct Cases {
    pub rendered: Vec<Case>,
    /// The errors from settings and templates. Each message appears once.
    pub errors: Vec<Error>,
    /// The errors that only a tenant without an entry in gdsrun.toml would get. They explain why a job works
    /// only for the declared tenants.
    pub for_other_tenants: Vec<Error>,
}

/// Chooses which cases to render, and with which overrides. The default chooses all.
#[derive(Clone, Copy, Default)]
pub struct CaseFilter<'a> {
    pub job: Option<&'a str>,
    pub tenant: Option<&'a str>,
    pub regions: &'a [String],
    pub sets: &'a [Override],
}

impl Cases {
    pub fn all(project: &Project) -> Self {
        Self::of(project, CaseFilter::default())
    }

    /// Renders the cases that `filter` chooses. An error is collected, and does not stop the other cases.
    pub fn of(project: &Project, filter: CaseFilter) -> Self {
        let mut cases = Self::default();
        let names = filter.job.map_or_else(|| project.jobs().collect(), |name| vec![name]);
        for name in names {
            match jobs::find(project, name) {
                Ok(job) if filter.job.is_none() && is_idle(project, &*job) => {
                    let mut idle = Self::default();
                    idle.add_job(project, &job, filter);
                    if idle.errors.is_empty() {
                        cases.rendered.append(&mut idle.rendered);
                    }
                }
                Ok(job) => cases.add_job(project, &job, filter),
                Err(error) => cases.fail(error),
            }
        }
        cases
    }

    /// Returns the cases, or the first error if any of them failed.
    pub fn complete(self) -> Result<Vec<Case>> {
        match self.errors.into_iter().next() {
            Some(error) => Err(error),
            None => Ok(self.rendered),
        }
    }

    fn add_job(&mut self, project: &Project, job: &Arc<dyn Job>, filter: CaseFilter) {
        let named = filter.tenant.map_or_else(|| project.declared_tenants().collect(), |name| vec![name]);
        let mut others = Self::default();
        let mut own = Self::default();
        if filter.tenant.is_none() && filter.regions.is_empty() || named.is_empty() {
            others.add_tenant(project, job, None, filter);
        }
        for &name in &named {
            own.add_tenant(project, job, Some(name), filter);
        }
        // A template may use `params` that only the declared tenants have.
        if !named.is_empty() && own.errors.is_empty() {
            self.for_other_tenants.append(&mut others.errors);
        }
        self.rendered.extend(others.rendered);
        self.rendered.extend(own.rendered);
        for error in others.errors.into_iter().chain(own.errors) {
            self.fail(error);
        }
    }

    fn add_tenant(&mut self, project: &Project, job: &Arc<dyn Job>, name: Option<&str>, filter: CaseFilter) {
        let tenant = match name.map_or_else(|| project.unnamed_tenant(), |name| project.tenant(Some(name))) {
            Ok(tenant) => tenant,
            Err(error) => return self.fail(error),
        };
        if let Err(error) = jobs::check_claims(project, &**job, &tenant) {
            self.fail(error);
        }
        let tenant = Arc::new(job.adapt(tenant));
        let tests = test_declarations(project, &**job);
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
                    for declaration in declarations.iter() {
                        match declaration.render(project, &target) {
                            Ok(step) => steps.push(step),
                            Err(error) => self.fail(error),
                        }
                    }
                }
                Err(error) => self.fail(error),
            }
            if let Err(error) = job.check_steps(&target, &steps) {
                self.fail(error);
            }
            for test in &tests {
                match test.render(project, &target) {
                    Ok(step) => steps.push(step),
                    Err(error) => self.fail(error),
                }
            }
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

/// Whether the project neither uses a built-in job nor has edited a file in its folder. Until a command names
/// such a job, it is no fault that the project's names, or its edits of shared steps, do not suit it.
pub fn is_idle(project: &Project, job: &dyn Job) -> bool {
    let is_unedited =
        |step: &Declaration| project.copy(&step.path(job.name())).is_ok_and(|copy| !copy.edited);
    !project.uses(job.name()) && job.declarations().iter().all(is_unedited)
}

/// Lists the regions to render for a tenant. Where a property defines the regions, one with an empty name
/// stands for all those that only the data can reveal.
fn regions(project: &Project, tenant: &Tenant, filter: CaseFilter) -> Result<Vec<Region>> {
    match &tenant.scheme {
        Scheme::Property(property) => {
            let mut names: Vec<_> = filter.regions.iter().map(String::as_str).collect();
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
    /// Renders the same case with only the tenant's settings, leaving out the region's. Returns `None` if
    /// that fails.
    pub fn of_the_tenant(&self, project: &Project) -> Option<Self> {
        let region = Region { name: String::new(), extent: self.target.region.extent.clone() };
        let target = project.target(self.job.name(), &self.target.tenant, region, &[]).ok()?;
        let mut steps = render_steps(project, &*self.job, &target).ok()?;
        for test in test_declarations(project, &*self.job) {
            steps.push(test.render(project, &target).ok()?);
        }
        Some(Self { job: self.job.clone(), tenant: self.tenant.clone(), region: None, target, steps })
    }

    /// Returns every setting, and every other parameter that a step uses, as Cypher literals by name. A value
    /// that only a run knows is shown as `null` with a comment.
    pub fn parameters(&self) -> BTreeMap<String, String> {
        let settings = self.target.settings.own().into_iter().chain(self.target.settings.free());
        let used = self.steps.iter().flat_map(|step| step.query.parameters.clone());
        let mut shown: BTreeMap<_, _> =
            settings.chain(used).map(|(name, value)| (name, literal(&value))).collect();
        let open = |kind| format!("null /* {kind}, from the run */");
        for (name, kind) in self.steps.iter().flat_map(|step| &step.placeholders) {
            shown.insert(name.clone(), open(*kind));
        }
        for (name, kind, is_open) in [
            ("tenant", "STRING or INTEGER", self.tenant.is_none()),
            ("region", "STRING", self.region.is_none()),
            ("region_values", "LIST<ANY>", self.region.is_none()),
        ] {
            if is_open && let Some(value) = shown.get_mut(name) {
                *value = open(kind);
            }
        }
        shown
    }

    /// Returns what else decides the result, besides Cypher and parameters: the database, the region's
    /// geometry and the order of the regions.
    pub fn facts(&self) -> BTreeMap<&'static str, String> {
        let mut facts = BTreeMap::new();
        if let Some(name) = &self.target.tenant.database {
            facts.insert("database", cypher::string(name));
        }
        if let Extent::Area(areas, index) = &self.target.region.extent {
            facts.insert("geometry", areas.digest(*index));
            facts.insert("regions in order", Value::from_iter(areas.names()).to_string());
        }
        facts
    }

    /// Describes the case on one line, such as `tenant 'acme', region 'north'`.
    pub fn whose(&self) -> String {
        let tenant = self.tenant.as_ref().map(|name| format!("tenant {}", cypher::string(name)));
        let region = self.region.as_ref().map(|name| format!("region {}", cypher::string(name)));
        let tenant = tenant.unwrap_or("any tenant without settings of its own".into());
        format!("{tenant}, {}", region.unwrap_or("any region without settings of its own".into()))
    }
}

/// Formats a value as a Cypher literal. Floats are rounded, because machines differ in a cosine's last digit,
/// which must not show as a change.
fn literal(value: &Value) -> String {
    match value {
        Value::Float(number) => {
            format!("{number:.12e}").parse().map_or(value.clone(), Value::Float).to_string()
        }
        _ => value.to_string(),
    }
}

/// Returns the `:param` line that sets a parameter in cypher-shell or Neo4j Browser.
pub fn parameter_line(name: &str, value: &str) -> String {
    format!(":param {} => {value};", cypher::name(name))
}
