//! A user's own job: the steps that its `job.toml` lists, and the result that the runner stores for it.
//!
//! `spec` describes the job to the runner before anything runs, and `work` runs it on one region. `work`
//! reads the job's nodes through `selected`, and has `steps` send the statements. Two checks guard against
//! mistakes in the user's Cypher: `rows` finds columns that a step reads but is not given, and `tenancy`
//! finds graphs that hold other tenants' nodes.

mod rows;
mod selected;
mod spec;
mod steps;
mod tenancy;
mod work;

use async_trait::async_trait;

pub use self::spec::Custom;
pub use self::tenancy::CODE as OTHER_TENANTS_NODES;
use crate::coordination::ledger::Entries;
use crate::error::{Error, Result};
use crate::project::Region;
use crate::results::picture::Detail;
use crate::results::{self, Partition};
use crate::run::{Context, Exported, Job, Session, Work};

#[async_trait]
impl Job for Custom {
    async fn estimate(&self, context: &Context) -> Result<Box<dyn Work>> {
        Ok(Box::new(work::Computation::read(context, self.manifest.clone()).await?))
    }

    async fn export(
        &self,
        session: &Session,
        regions: &[Region],
        _: &Entries,
        detail: Detail,
    ) -> Result<Exported> {
        let Some(result) = &self.manifest.result else {
            return Err(Error::usage(format!(
                "the {} job has no [result], so only its own steps know what they store",
                self.name
            ))
            .hint(format!("`gdsrun show {} -o FILE` saves the rows that it computes", self.name)));
        };
        if detail != Detail::Rows {
            return Err(Error::usage(format!("the {} job's stored result has no map", self.name))
                .hint("end the name in .csv, .jsonl or .parquet"));
        }
        let ledger = session.ledger().await?;
        let mut exported = Exported::new();
        for region in regions {
            let target = session.project.target(&self.name, &session.tenant, region.clone(), &[])?;
            let partition = Partition::new(
                session.data.clone(),
                target,
                session.has_tenants(),
                ledger.region_key(&region.name),
            );
            let table = results::export(&partition, result.kind(&session.tenant.schema)).await?;
            exported.insert(region.name.clone(), table.into());
        }
        Ok(exported)
    }
}
