//! What the runner needs from a job, built in or a user's own.

use async_trait::async_trait;

use super::Context;
use super::step::{Declaration, SELECT, Step};
use crate::coordination::Lease;
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::config::{Location, Schema};
use crate::project::{Project, Scheme, Target, Tenant};
use crate::results::guard::Removal;
use crate::results::picture::{Detail, Picture};

#[async_trait]
pub trait Job: Send + Sync {
    fn name(&self) -> &str;

    fn is_built_in(&self) -> bool {
        true
    }

    /// Its data belongs to no tenant.
    fn is_shared(&self) -> bool {
        false
    }

    /// Otherwise it runs once per tenant.
    fn is_regional(&self) -> bool {
        self.declarations().iter().any(|step| step.name == SELECT)
    }

    /// Every step that it has, whatever the settings.
    fn declarations(&self) -> Vec<Declaration>;

    /// The steps that it takes for this target, in order.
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

    /// The labels and properties that it writes, such as `Delivery.cluster_id`. Its leases protect these.
    fn results(&self, schema: &Schema) -> Vec<String>;

    /// Whether a run over a retired region leaves no stale result of it.
    fn clears_retired_regions(&self) -> bool {
        true
    }

    /// The figures that every region reports, which are also its table's columns.
    fn columns(&self) -> &[&'static str];

    /// The figures by which a sweep compares its trials.
    fn trial_columns(&self) -> &[&'static str] {
        self.columns()
    }

    /// The label whose nodes carry the tenant and the region.
    fn label<'a>(&self, schema: &'a Schema) -> &'a str {
        &schema.label
    }

    /// Where to look for tenants and regions. `None` is all nodes, for a job that may select any.
    fn searched_label<'a>(&self, schema: &'a Schema) -> Option<&'a str> {
        Some(self.label(schema))
    }

    /// Constraints and indexes that a writing run creates first.
    fn constraints(&self, _schema: &Schema) -> Vec<Wanted> {
        Vec::new()
    }

    /// Indexes that spare a run from reading every node of its label.
    fn indexes(&self, tenant: &Tenant) -> Vec<Wanted> {
        let (schema, label) = (&tenant.schema, self.label(&tenant.schema));
        let of_region = match (&tenant.scheme, &schema.location) {
            (Scheme::Areas(_), Location::Point(property)) => Some(Wanted::point(label, property)),
            (Scheme::Areas(_), Location::Numbers { latitude, .. }) => Some(Wanted::range(label, latitude)),
            (Scheme::Property(property), _) => Some(Wanted::range(label, property)),
            (Scheme::Whole, _) => None,
        };
        let of_tenant = schema.tenant_property().map(|property| Wanted::range(label, property));
        of_tenant.into_iter().chain(of_region).filter(|_| self.is_built_in()).collect()
    }

    /// Reads the region and prices the work, projecting nothing.
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>>;
}

/// A job's work on one region. A plan stops after `bytes`, and a dry run omits `write`.
#[async_trait]
pub trait Work: Send {
    /// The most heap that it takes on the GDS server.
    fn bytes(&self) -> u64;

    async fn compute(&mut self, context: &Context) -> Result<()>;

    /// What `write` would take away, if `compute` can tell. The runner holds it against the removal guard.
    fn removal(&self) -> Option<Removal> {
        None
    }

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()>;

    fn picture(self: Box<Self>, detail: Detail) -> Picture;
}
