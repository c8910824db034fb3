//! Chooses how a region's nodes are found, so that many regions or many tenants in one database cost little.

use super::context::Context;
use super::session::Session;
use super::step::SELECT;
use crate::cypher::Query;
use crate::cypher::templates::built_in;
use crate::db::indexes::Wanted;
use crate::error::{Kind, Result};
use crate::project::Scheme;

/// From this many regions up, a pass over the tenant for each costs more than an index, or a list that they share.
pub const MANY_REGIONS: usize = 4;

/// Creates the index that many regions of a property need. An account that may not create it only gets advice.
pub async fn index_regions(session: &Session, regions: usize) -> Result<()> {
    let wanted = if regions >= MANY_REGIONS { session.job.region_index(&session.tenant) } else { None };
    for index in session.data.lacking(wanted.as_slice()).await? {
        tracing::info!("Creating {index}, so that each region reads only its own nodes");
        match session.data.ensure(&[index]).await {
            Err(error) if error.kind != Kind::Later => {
                tracing::warn!("each region reads the whole tenant: {error}")
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

/// Whether each drawn region should read the whole tenant instead of searching the point index.
///
/// That index holds the points of all tenants, so it makes a small tenant read every large one in its city. The
/// tenant is small if all its regions together read no more of its nodes than the label has.
pub async fn is_small_tenant(session: &Session) -> Result<bool> {
    let Session { job, tenant, data, .. } = session;
    let Scheme::Areas(areas) = &tenant.scheme else { return Ok(false) };
    let label = job.label(&tenant.schema);
    let Some(property) = job.tenant_property(&tenant.schema) else { return Ok(false) };
    if !data.lacking(&[Wanted::range(label, property)]).await?.is_empty() {
        return Ok(false);
    }
    let most = data.count(label).await? / areas.names().len().max(2) as u64;
    let counting =
        built_in("runner/count_tenant_up_to", serde_json::json!({ "label": label, "tenant": property }))?;
    let counting = counting.query().with("tenant", &tenant.id).with("most", most + 1);
    Ok(data.read_one::<u64>(&counting, "nodes").await? <= most)
}

impl Context {
    /// The `select` step, in the form that reads the fewest nodes. It returns the same rows as `query(SELECT)`.
    pub fn selection(&self) -> Result<Query> {
        if !self.target.is_read_by_tenant {
            return Ok(self.query(SELECT));
        }
        let Some(step) = self.steps.iter().find(|step| step.declaration.name == SELECT) else {
            return Ok(self.query(SELECT));
        };
        Ok(step
            .declaration
            .render(&self.run.session.project, &self.target)?
            .query
            .with_all(&self.run.parameters))
    }
}
