//! How a job describes itself: its steps, abilities, results and indexes. None of this needs a server.

use super::step::{Declaration, SELECT, Step};
use crate::cypher::Query;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::{Location, Override, Project, Schema, Scheme, Target, Tenant};

/// What a job can do, and what it needs. The default is a regional job on one label that owns its write.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// The job runs once for each region. Otherwise it runs once for each tenant.
    pub is_regional: bool,
    /// The job's data belongs to no tenant.
    pub is_shared: bool,
    /// All of the job's nodes have its label. Otherwise tenants and regions are looked for on all nodes.
    pub has_one_label: bool,
    /// The job knows what it has stored. A run over a retired region therefore leaves nothing stale, and no
    /// two regions may select the same node.
    pub owns_its_result: bool,
    /// The job does not write if a step matches a label or a relationship type that the database has never
    /// seen. Such a step finds nothing, and an algorithm turns that into a result which no guard can tell
    /// from a right one.
    pub needs_known_names: bool,
    /// The job's graphs are projected from stored nodes, so GDS must run where the data is.
    pub projects_from_the_store: bool,
    /// Any kNN in the job's steps compares positions.
    pub knn_is_on_positions: bool,
    /// A step's single row becomes figures, which the job's table shows after its declared columns.
    pub shows_figures_of_steps: bool,
    /// The result can be drawn on a map.
    pub has_map: bool,
    /// The result has outlines, which can be exported as GeoJSON.
    pub has_outlines: bool,
    /// The result's rows can say why a node has no result.
    pub can_explain: bool,
}

impl Default for Abilities {
    fn default() -> Self {
        Self {
            is_regional: true,
            is_shared: false,
            has_one_label: true,
            owns_its_result: true,
            needs_known_names: false,
            projects_from_the_store: false,
            knn_is_on_positions: false,
            shows_figures_of_steps: false,
            has_map: true,
            has_outlines: false,
            can_explain: false,
        }
    }
}

/// The description of a job, which is all that commands such as `render` and `check` need of it.
pub trait JobSpec: Send + Sync {
    fn name(&self) -> &str;

    fn abilities(&self) -> Abilities;

    /// Lists every step that the job has, whatever the settings.
    fn declarations(&self) -> Vec<Declaration>;

    /// Lists the labels, properties and relationships that the job is known to write, such as
    /// `Customer.rank`.
    fn results(&self, schema: &Schema) -> Vec<String>;

    /// The figures that every region reports, which are also its table's columns.
    fn columns(&self) -> &[&'static str];

    /// The figures by which a sweep compares its trials.
    fn trial_columns(&self) -> &[&'static str] {
        self.columns()
    }

    /// The overrides under which a run gives its whole result, and not only what is pending.
    fn for_the_whole_result(&self) -> Vec<Override> {
        Vec::new()
    }

    /// The tenant as this job sees it, which may be with another label, key or division.
    fn adapt(&self, tenant: Tenant) -> Tenant {
        tenant
    }

    /// Lists the steps that the job takes for this target, in order.
    fn steps(&self, _project: &Project, _target: &Target) -> Result<Vec<Declaration>> {
        Ok(self.declarations())
    }

    /// Refuses steps that are each sound, but do not fit together.
    fn check_steps(&self, _steps: &[Step]) -> Result<()> {
        Ok(())
    }

    /// Whether the job's own code acts on a setting, whatever its steps do with it.
    fn acts_on(&self, _setting: &str, _target: &Target) -> bool {
        false
    }

    /// The statement that returns the target's nodes, if the job has one.
    fn selection(&self, project: &Project, target: &Target) -> Result<Option<Query>> {
        let select = self.declarations().into_iter().find(|step| step.name == SELECT);
        select.map(|select| Ok(select.render(project, target)?.query)).transpose()
    }

    /// The label whose nodes carry the tenant and the region.
    fn label<'a>(&self, schema: &'a Schema) -> &'a str {
        &schema.label
    }

    /// Constraints and indexes that a writing run creates first.
    fn constraints(&self, _schema: &Schema) -> Vec<Wanted> {
        Vec::new()
    }

    /// Indexes that spare a run from reading every node of its label.
    fn indexes(&self, tenant: &Tenant) -> Vec<Wanted> {
        let Some(label) = self.searched_label(&tenant.schema) else { return Vec::new() };
        let of_region = match (&tenant.scheme, &tenant.schema.location) {
            (Scheme::Areas(_), Location::Point(property)) => Some(Wanted::point(label, property)),
            (Scheme::Areas(_), Location::Numbers { latitude, .. }) => Some(Wanted::range(label, latitude)),
            (Scheme::Property(_), _) => self.region_index(tenant),
            (Scheme::Whole, _) => None,
        };
        let of_tenant = self.tenant_property(&tenant.schema).map(|property| Wanted::range(label, property));
        of_tenant.into_iter().chain(of_region).collect()
    }

    /// Where a property divides the tenant, the index that finds one region's nodes without reading the others.
    fn region_index(&self, tenant: &Tenant) -> Option<Wanted> {
        let Scheme::Property(region) = &tenant.scheme else { return None };
        let properties: Vec<_> =
            self.tenant_property(&tenant.schema).into_iter().chain([region.as_str()]).collect();
        Some(Wanted::composite(self.searched_label(&tenant.schema)?, &properties))
    }

    /// The label on which to look for tenants and regions. `None` means all nodes.
    fn searched_label<'a>(&self, schema: &'a Schema) -> Option<&'a str> {
        self.abilities().has_one_label.then(|| self.label(schema))
    }

    /// The property that tells the job's nodes from other tenants', if there is one.
    fn tenant_property<'a>(&self, schema: &'a Schema) -> Option<&'a str> {
        if self.abilities().is_shared { None } else { schema.tenant_property() }
    }
}

/// Renders and checks the job's steps for one target.
pub fn render_steps(project: &Project, job: &dyn JobSpec, target: &Target) -> Result<Vec<Step>> {
    let declarations = job.steps(project, target)?;
    let steps = declarations.iter().map(|step| step.render(project, target)).collect::<Result<Vec<_>>>()?;
    job.check_steps(&steps)?;
    Ok(steps)
}

/// The job's tests: each .cypher file in its folder `tests` that is not one of its steps.
pub fn test_declarations(project: &Project, job: &dyn JobSpec) -> Vec<Declaration> {
    let files =
        std::fs::read_dir(project.queries().join(job.name()).join("tests")).into_iter().flatten().flatten();
    let mut files: Vec<_> = files.filter_map(|file| file.file_name().into_string().ok()).collect();
    files.sort();
    let names =
        files.iter().filter(|file| !file.starts_with('.')).filter_map(|file| file.strip_suffix(".cypher"));
    let declare = |name: &str| Declaration {
        is_test: true,
        ..Declaration::new(&format!("tests/{name}")).takes(&[("figures", "MAP"), ("rows", "LIST<MAP>")])
    };
    let steps = job.declarations();
    names.map(declare).filter(|test| steps.iter().all(|step| step.file != test.file)).collect()
}
