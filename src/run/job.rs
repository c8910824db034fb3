//! What the runner needs from a job, built in or a user's own.

use async_trait::async_trait;

use super::picture::{Detail, Picture};
use super::step::Declaration;
use super::{Context, Lease};
use crate::db::indexes::Wanted;
use crate::error::Result;
use crate::project::config::Schema;
use crate::project::{Project, Target};

#[async_trait]
pub trait Job: Send + Sync {
    fn name(&self) -> &str;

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

    /// Constraints that a writing run creates first.
    fn constraints(&self, _schema: &Schema) -> Vec<Wanted> {
        Vec::new()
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
