//! How a job describes itself: its steps, abilities, results and indexes. None of this needs a server.

use super::step::{Declaration, SELECT, Step};
use crate::cypher::Query;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::{Location, Override, Project, Schema, Scheme, Target, Tenant};
use crate::publish::Pace;
use crate::results::Shape;

/// What a job can do, and what it needs, beyond what follows from its shapes and steps.
#[derive(Clone, Copy)]
pub struct Abilities {
    /// The job runs once for each region. Otherwise it runs once for each tenant.
    pub is_regional: bool,
    /// The job's data belongs to no tenant.
    pub is_shared: bool,
    /// A user has written the job. Its steps project from the store, so GDS must run where the data is, and a step's
    /// single row becomes figures of the report.
    pub is_users: bool,
    pub drawing: Drawing,
    /// The result's rows can say why a node has no result.
    pub can_explain: bool,
}

/// What a map shows of a job's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Drawing {
    Nothing,
    Points,
    /// The job groups positions. Its groups have outlines, which can be exported as GeoJSON.
    Outlines,
}

impl Abilities {
    /// Those of a built-in job.
    pub fn drawing(drawing: Drawing) -> Self {
        Self { is_regional: true, is_shared: false, is_users: false, drawing, can_explain: false }
    }

    pub fn has_map(self) -> bool {
        self.drawing != Drawing::Nothing
    }

    pub fn has_outlines(self) -> bool {
        self.drawing == Drawing::Outlines
    }
}

/// The description of a job, which is all that commands such as `render` and `check` need of it.
pub trait JobSpec: Send + Sync {
    fn name(&self) -> &str;

    fn abilities(&self) -> Abilities;

    /// Lists every step that the job has, whatever the settings.
    fn declarations(&self) -> Vec<Declaration>;

    /// The results that the runner stores for the job.
    fn shapes(&self, schema: &Schema) -> Vec<Shape>;

    /// Lists the labels, properties and relationships that the job is known to write, such as
    /// `Customer.rank`.
    fn results(&self, schema: &Schema) -> Vec<String> {
        self.shapes(schema).iter().flat_map(Shape::claims).collect()
    }

    /// How fast the results are written.
    fn pace(&self, _target: &Target) -> Result<Pace> {
        Ok(Pace::default())
    }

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
    fn check_steps(&self, _target: &Target, _steps: &[Step]) -> Result<()> {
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
    fn constraints(&self, schema: &Schema) -> Vec<Wanted> {
        let identity: Vec<_> = self.tenant_property(schema).into_iter().chain(["id"]).collect();
        let groups = self.shapes(schema).into_iter().filter(Shape::is_groups);
        groups.map(|groups| Wanted::unique(&groups.nodes.label, &identity)).collect()
    }

    /// Indexes that spare a run from reading every node of its label.
    fn indexes(&self, tenant: &Tenant) -> Vec<Wanted> {
        let label = self.label(&tenant.schema);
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
        Some(Wanted::composite(self.label(&tenant.schema), &properties))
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
    job.check_steps(target, &steps)?;
    Ok(steps)
}

/// Whether a step writes by itself, and is not one with which the runner stores a result.
pub fn writes_by_itself(step: &Declaration, shapes: &[Shape]) -> bool {
    step.writes && !stores_a_result(step, shapes)
}

pub fn stores_a_result(step: &Declaration, shapes: &[Shape]) -> bool {
    shapes.iter().filter_map(|shape| shape.step).any(|known| known.name == step.name)
}

/// The job's tests: each .cypher file in its folder `tests` that is not one of its steps.
pub fn test_declarations(project: &Project, job: &dyn JobSpec) -> Vec<Declaration> {
    let (steps, mut tests) = (job.declarations(), tests_in(project, job.name()));
    tests.retain(|test| steps.iter().all(|step| step.file != test.file));
    tests
}

/// Each .cypher file in `queries/FOLDER/tests`, as a test.
pub fn tests_in(project: &Project, folder: &str) -> Vec<Declaration> {
    let files =
        std::fs::read_dir(project.queries().join(folder).join("tests")).into_iter().flatten().flatten();
    let mut files: Vec<_> = files.filter_map(|file| file.file_name().into_string().ok()).collect();
    files.sort();
    let names =
        files.iter().filter(|file| !file.starts_with('.')).filter_map(|file| file.strip_suffix(".cypher"));
    let declare = |name: &str| Declaration {
        is_test: true,
        ..Declaration::new(&format!("tests/{name}")).takes(&[("figures", "MAP"), ("rows", "LIST<MAP>")])
    };
    names.map(declare).collect()
}
