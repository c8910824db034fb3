//! Dispatches from the kind of result that a job.toml declares to the code for that kind.

use serde_json::json;

use super::community_rows::CommunityRows;
use super::nodes::{self, ResultStep};
use super::output::Table;
use super::partition::{self, Partition};
use super::pending::{Pending, ResultNeeds};
use super::properties::{self, Properties};
use super::relationships::{self, Names, Relationships};
use crate::cypher::{Query, Statement};
use crate::error::Result;
use crate::project::{ResultKind, Target};

/// Reads the partition's nodes, ready for the rows that `source` will return.
pub async fn read_pending(
    partition: Partition,
    kind: ResultKind,
    source: Statement,
    wanted: ResultNeeds,
) -> Result<Box<dyn Pending>> {
    let source = ResultStep(source);
    Ok(match kind {
        ResultKind::Properties(names) => Box::new(Properties::read(partition, names, source, wanted).await?),
        ResultKind::Relationships { name, to, to_key } => {
            Box::new(Relationships::read(partition, Names { name, to, to_key }, source, wanted).await?)
        }
        ResultKind::Communities { property, label } => {
            Box::new(CommunityRows::read(partition, property, label, source, wanted).await?)
        }
    })
}

/// The stored result, in the columns that a run gives it.
pub async fn export(partition: &Partition, kind: ResultKind) -> Result<Table> {
    match kind {
        ResultKind::Properties(names) => properties::export(partition, &names).await,
        ResultKind::Communities { property, .. } => properties::export(partition, &[property]).await,
        ResultKind::Relationships { name, to, to_key } => {
            relationships::export(partition, &Names { name, to, to_key }).await
        }
    }
}

/// Reads only the ids of a partition's nodes, for a job that stores its result with steps of its own.
pub async fn read_node_ids(partition: &Partition) -> Result<Vec<i64>> {
    Ok(nodes::read(partition, &[], false, |_| ()).await?.into_iter().map(|node| node.id).collect())
}

/// The statement that selects a partition's nodes, with their positions where regions are drawn.
pub fn select_nodes(target: &Target, has_tenants: bool) -> Result<Query> {
    partition::query(
        target,
        has_tenants,
        "nodes",
        json!({ "properties": [], "only_with_result": false, "only_listed": false }),
    )
}
