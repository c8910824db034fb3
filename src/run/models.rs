//! A region's pipelines and models, and those that it takes from other jobs.

use super::context::Context;
use super::spec::JobSpec;
use crate::coordination::ledger::{Ledger, RegionState, Subject};
use crate::coordination::models;
use crate::error::{Error, Result, Situation};
use crate::project::{Project, Region, Scheme};

impl Context {
    pub fn project(&self) -> &Project {
        &self.run.session.project
    }

    /// Waits for a place in the catalog for a model of each of these kinds.
    pub async fn reserve_places(&self, kinds: &[String]) -> Result<()> {
        let Some(gate) = &self.run.gate else { return Ok(()) };
        self.step("places");
        self.scope.reserve_places(gate, kinds, self.run.request.wait).await
    }

    /// A name for a model that the region may keep. It ends in a hyphen and `purpose`.
    pub async fn model_to_keep(&self, purpose: &str) -> Result<String> {
        Ok(self.scope.name(&(models::mark_of_the_database(&self.gds).await? + purpose)))
    }

    /// Whether all these models are in the catalog.
    pub async fn has_models(&self, names: &[String]) -> Result<bool> {
        let catalog = models::list(&self.gds).await?;
        Ok(names.iter().all(|name| catalog.iter().any(|entry| entry.name == *name && entry.kind.is_some())))
    }

    /// The name of the model that `trainer` keeps as `purpose`, for this tenant and region. Nobody drops it before the
    /// region ends.
    pub async fn kept_model(&self, trainer: &dyn JobSpec, purpose: &str) -> Result<String> {
        let own = &self.target.tenant;
        let mut tenant =
            self.project().tenant(Some(&own.name)).or_else(|_| self.project().unnamed_tenant())?;
        tenant.id = own.id.clone();
        let tenant = &trainer.adapt(tenant);
        let subject = Subject {
            job: trainer.name(),
            tenant,
            label: trainer.label(&tenant.schema),
            results: trainer.results(&tenant.schema),
            has_tenants: trainer.tenant_property(&tenant.schema).is_some(),
        };
        let region = if let Scheme::Whole = tenant.scheme {
            Region::everything().name
        } else {
            self.target.region.name.clone()
        };
        let key = Ledger::find(&self.data, subject).await?.region_key(&region);
        let (job, ending) = (trainer.name(), format!("-{purpose}"));
        let train = format!("run `gdsrun run {job}` for this tenant");

        // A training may replace the model between the reading of its name and the hold on it.
        let mut held = None;
        loop {
            let kept = RegionState::read(&self.gds, &key)
                .await?
                .kept
                .models
                .into_iter()
                .find(|name| name.ends_with(&ending));
            let Some(name) = kept else {
                return Err(Error::failed(format!(
                    "the job `{job}` keeps no `{purpose}` for the region `{region}` yet"
                ))
                .hint(train));
            };
            if held.as_ref() != Some(&name) {
                self.scope.use_model(&self.gds, held.insert(name)).await?;
            } else if self.has_models(held.as_slice()).await? {
                return Ok(name);
            } else {
                return Err(Error::failed(format!("the `{purpose}` that the job `{job}` kept is gone, as it is after a restart of the server"))
                    .hint(format!("{train}; `gdsrun build` does so by itself"))
                    .in_situation(Situation::LostModel));
            }
        }
    }
}
