//! What the runner needs from a job, built in or a user's own.

use async_trait::async_trait;

use super::picture::{Detail, Picture};
use super::step::{Declaration, SELECT};
use super::{Context, Lease};
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::config::{Location, Schema};
use crate::project::{Project, Scheme, Target, Tenant};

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

    async fn write(&mut self, context: &Context, lease: &Lease) -> Result<()>;

    fn picture(self: Box<Self>, detail: Detail) -> Picture;
}
