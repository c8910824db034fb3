//! What the database holds of a region's clusters.

use std::collections::HashSet;

use serde::Deserialize;

use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::db::Row;
use crate::error::{Error, Result};
use crate::project::Extent;
use crate::results::ids;
use crate::results::picture::Cluster;
use crate::run::Context;
use crate::run::selection::{self, Selection};
use crate::run::step::SELECT;

#[derive(Default, Deserialize)]
pub struct Stored {
    was_written: bool,
    pub next_id: i64,
    /// The result that an unfinished write was storing, and the numbers that it chose.
    pub pending_digest: Option<String>,
    pub pending_ids: Vec<i64>,
    /// Of the region's `Cluster` nodes.
    pub ids: Vec<String>,
}

/// A delivery that holds one of the region's ids, but was not selected.
pub struct Leaver {
    pub node: i64,
    pub key: Value,
    pub id: String,
    /// It is known to lie outside the region now. One without a position, or a region property, may not.
    pub has_moved_away: bool,
}

/// One of the statements in `queries/runner/cluster/`, for this region.
pub fn query(context: &Context, name: &str, count: bool) -> Result<Query> {
    let mut variables = context.target.variables();
    variables.insert("count".into(), count.into());
    let query = built_in(&format!("runner/cluster/{name}"), variables)?.query();
    Ok(query
        .with_all(&context.target.provided())
        .with("key", context.region_key())
        .with("prefix", ids::prefix(&context.target.region.name)))
}

/// Whether write.cypher keeps the ids in the schema's property. An edited one may keep them elsewhere.
pub fn is_in_the_property(context: &Context) -> bool {
    context.query("write").statement.find_name(&context.target.tenant.schema.cluster_id).is_some()
}

pub async fn read(context: &Context, selection: &Selection) -> Result<(Stored, Vec<Leaver>)> {
    if context.is_trial() {
        return Ok(Default::default());
    }
    let stored: Stored =
        context.data.read_as(&query(context, "stored", false)?).await?.pop().unwrap_or_default();
    let prefix = ids::prefix(&context.target.region.name);
    let holds = |point| selection.held(point).is_some_and(|id| id.starts_with(&prefix));
    let selected = selection.points.iter().filter(|point| holds(point)).count();
    let may_have_leavers = stored.was_written || !stored.ids.is_empty() || selected > 0;
    // Counting is far cheaper than listing, and usually settles it.
    if !may_have_leavers
        || context.data.read_one::<usize>(&query(context, "holders", true)?, "holders").await? == selected
    {
        return Ok((stored, Vec::new()));
    }
    Ok((stored, leavers(context, selection, &prefix).await?))
}

async fn leavers(context: &Context, selection: &Selection, prefix: &str) -> Result<Vec<Leaver>> {
    let (region, mut leavers) = (&context.target.region, Vec::new());
    // Under the lease nobody else hands out the region's ids, so a selection that misses one has misread it.
    let must_agree = context.writes() && !context.is_built_in(SELECT) && is_in_the_property(context);
    let take = |row: Row| {
        let (node, id): (i64, String) = (row.get("node")?, row.get("cluster_id")?);
        if ids::number(&id, prefix).is_none() {
            return Ok(());
        }
        match selection.points.binary_search_by_key(&node, |point| point.node) {
            Ok(at) if must_agree && selection.held(&selection.points[at]) != Some(&id) => {
                let (file, property) =
                    (context.query(SELECT).statement, &context.target.tenant.schema.cluster_id);
                return Err(Error::usage(format!(
                    "{} does not return the stored id `{id}` as `cluster_id`, so every cluster would be replaced",
                    file.file()
                ))
                .hint(format!("return d.{property} AS cluster_id")));
            }
            Ok(_) => {}
            Err(_) => {
                let has_moved_away = matches!(region.extent, Extent::Retired)
                    || row.get("is_elsewhere")?
                    || selection::position(&row)?.is_some_and(|position| !region.holds(position));
                leavers.push(Leaver { node, key: selection::key(&row)?, id, has_moved_away });
            }
        }
        Ok(())
    };
    context.data.each(&query(context, "holders", false)?, take).await?;
    // Runs that lock nodes in one order do not deadlock.
    leavers.sort_unstable_by_key(|leaver| leaver.node);
    Ok(leavers)
}

impl Stored {
    /// The stored clusters that are not among `clusters`.
    pub fn gone(&self, clusters: &[Cluster]) -> Vec<String> {
        let present: HashSet<&str> = clusters.iter().map(|cluster| cluster.id.as_str()).collect();
        self.ids.iter().filter(|id| !present.contains(id.as_str())).cloned().collect()
    }
}
