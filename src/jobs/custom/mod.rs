//! A user's own job: the steps that its `job.toml` lists, and the result that the runner stores for it.
//!
//! `spec` describes the job to the runner before anything runs, and `work` runs it on one region. `work`
//! reads the job's nodes through `selected`, has `steps` send the statements, and gives their rows to `results`. Two checks guard against
//! mistakes in the user's Cypher: `rows` finds columns that a step reads but is not given, and `tenancy`
//! finds graphs that hold other tenants' nodes. `learning` has the job's pipelines and models.

mod learning;
mod results;
mod rows;
mod selected;
mod spec;
mod steps;
mod tenancy;
mod work;

use async_trait::async_trait;

pub use self::spec::Custom;
use crate::error::{Error, Result};
use crate::results::picture::Detail;
use crate::run::{Context, Export, Exported, Job, Work};

#[async_trait]
impl Job for Custom {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Computation::read(context, self.manifest.clone()).await?))
    }

    async fn export(&self, export: &Export<'_>) -> Result<Exported> {
        if self.manifest.results.is_empty() {
            return Err(Error::usage(format!(
                "the {} job has no [result], so only its own steps know what they store",
                self.name
            ))
            .hint(format!("`gdsrun show {} -o FILE` saves the rows that it computes", self.name)));
        }
        if export.detail != Detail::Rows {
            return Err(Error::usage(format!("the {} job's stored result has no map", self.name))
                .hint("end the name in .csv, .jsonl or .parquet"));
        }
        let mut exported = Exported::new();
        for region in export.regions {
            exported.insert(region.name.clone(), results::table(&export.deltas(region).await?.0).into());
        }
        Ok(exported)
    }
}
