//! Sets the relationships that a job has computed beside the stored ones. Each stored one has an item.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::json;

use super::collected::Collected;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::Result;
use crate::results::Delta;
use crate::run::Context;
use crate::store::{Among, NODES_A_QUERY, Partition, Stored};

/// Returns the result's delta. Pairs whose `other` has been deleted meanwhile are left out, and added to `overtaken`.
pub async fn compare(context: &Context, mut result: Collected, overtaken: &mut usize) -> Result<Delta> {
    let partition = context.partition();
    let keys = read_others(&partition, &result).await?;
    let mut pairs = std::mem::take(&mut result.pairs.items);
    *overtaken += pairs.len();
    pairs.retain(|pair| keys.contains_key(&pair.other));
    *overtaken -= pairs.len();
    pairs.sort_unstable_by_key(|pair| (pair.node, pair.other));
    if let Some((pair, _)) =
        pairs.iter().tuple_windows().find(|(a, b)| (a.node, a.other) == (b.node, b.other))
    {
        let (from, to) = (result.nodes.value(pair.name), &keys[&pair.other]);
        return Err(result.source.twice(format!("the pair with the keys {from} and {to}")));
    }
    for pair in &mut pairs {
        pair.name =
            result.pairs.pack(&Value::List(vec![result.nodes.value(pair.name), keys[&pair.other].clone()]));
    }

    let mut stale = Vec::new();
    if !context.is_trial() {
        let shape = result.shape.clone();
        let take = |stored: Stored| match pairs
            .binary_search_by_key(&(stored.node, stored.other), |pair| (pair.node, pair.other))
        {
            Ok(place) if pairs[place].before.is_none() => {
                pairs[place].relationship = stored.relationship;
                pairs[place].before = stored.value.map(|value| result.pairs.pack(&value));
            }
            _ if result.find(stored.node).is_some() => stale.push(stored.item(&mut result.pairs)),
            _ => {}
        };
        partition.read(&shape, Among::Results, take).await?;
    }
    pairs.extend(stale);
    result.pairs.items = pairs;
    Ok(result.pairs)
}

/// Reads the key of each `other` that exists, and refuses one of another label or tenant.
async fn read_others(partition: &Partition, result: &Collected) -> Result<HashMap<i64, Value>> {
    let pairs = &result.pairs.items;
    let ids: Vec<_> = pairs.iter().map(|pair| pair.other).sorted_unstable().dedup().collect();
    let asking = partition.query("stored/others", &result.shape, json!({}))?;
    let (mut keys, mut wrong) = (HashMap::new(), None);
    for chunk in ids.chunks(NODES_A_QUERY) {
        let take = |row: Row| {
            let id = row.get("node")?;
            if row.get("is_allowed")? {
                keys.insert(id, row.key()?);
            } else {
                wrong.get_or_insert(id);
            }
            Ok(())
        };
        partition.db.each(&asking.clone().with_list("nodes", chunk.iter().copied()), take).await?;
    }
    let wrong = wrong.or(ids.first().copied().filter(|_| keys.is_empty()));
    let Some((id, (_, to))) = wrong.zip(result.shape.link()) else { return Ok(keys) };
    let wanted = format!("a `{}` of tenant `{}`, or of none", to.label, partition.target.tenant.name);
    let pair = pairs.iter().find(|pair| pair.other == id);
    let row = pair.map(|pair| format!("that of the node with the key {}", result.nodes.value(pair.name)));
    Err(result.source.foreign(partition, &result.shape, "other", id, &wanted, row.as_deref()).await)
}
