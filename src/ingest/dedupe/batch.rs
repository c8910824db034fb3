//! Merges a batch of duplicate groups in one transaction.

use std::collections::HashSet;

use serde_json::json;

use super::log::Log;
use super::merge::{DuplicateNode, Merge};
use super::options::Options;
use crate::cypher::{Query, Value};
use crate::db::{self, Row};
use crate::error::{Error, Result};
use crate::ingest::duplicates::DuplicateGroup;
use crate::ingest::label::Label;

/// Previews or applies the merges of one `dedupe` command, a batch at a time.
pub struct BatchMerger<'a> {
    pub label: &'a Label<'a>,
    pub options: &'a Options,
    pub log: Log,
}

/// What one batch did, or in a preview would do.
#[derive(Default)]
pub struct BatchOutcome {
    pub merges: Vec<Merge>,
    /// The keys of the groups that were left alone because they span tenants.
    pub refused: Vec<Value>,
    /// How many relationships were moved to survivors.
    pub relationships: u64,
}

impl BatchMerger<'_> {
    /// Works out and logs what merging these groups would do, without changing the database.
    pub async fn preview(&self, groups: &[DuplicateGroup]) -> Result<BatchOutcome> {
        let done = self.plan(&self.label.db.read(&self.members(groups)?).await?)?;
        self.log.plan(&done.merges)?;
        Ok(done)
    }

    /// Merges these groups in one transaction, which is retried after a transient error.
    pub async fn apply(&self, groups: &[DuplicateGroup]) -> Result<BatchOutcome> {
        db::retrying(|| self.apply_once(groups)).await
    }

    async fn apply_once(&self, groups: &[DuplicateGroup]) -> Result<BatchOutcome> {
        let mut transaction = self.label.db.begin().await?;
        let mut nodes: Vec<_> = groups.iter().flat_map(|group| group.nodes.iter().copied()).collect();
        nodes.sort_unstable();
        transaction.run(&self.query("lock")?.with_list("nodes", nodes)).await?;
        let mut done = self.plan(&transaction.run(&self.members(groups)?).await?.rows)?;
        let survivors = done
            .merges
            .iter()
            .flat_map(|merge| merge.losers.iter().map(|loser| (loser.to_string(), merge.survivor.into())));
        let moving = self.query("relationships")?.with("survivors", Value::Map(survivors.collect()));
        done.relationships = transaction.run(&moving).await?.created;
        let merging = self.query("merge")?.with_list("merges", done.merges.iter().map(Merge::parameter));
        transaction.run(&merging).await?;
        // The log is written before the commit, so that no value is gone without a trace.
        let offset = self.log.plan(&done.merges)?;
        transaction.commit().await?;
        self.log.confirm(offset, &done.merges)?;
        Ok(done)
    }

    fn query(&self, name: &str) -> Result<Query> {
        let Options { keys, by, newest, .. } = self.options;
        self.label.query(&format!("dedupe/{name}"), json!({ "keys": keys, "by": by, "newest": newest }))
    }

    /// The query that reads the groups' nodes again, since they may have changed since they were found.
    fn members(&self, groups: &[DuplicateGroup]) -> Result<Query> {
        let nodes = groups.iter().map(|group| group.nodes.iter().copied().collect::<Value>());
        Ok(self.query("members")?.with_list("groups", nodes))
    }

    /// Decides from the rows of members.cypher how each group is merged, or that it is refused.
    fn plan(&self, rows: &[Row]) -> Result<BatchOutcome> {
        let mut done = BatchOutcome::default();
        let Options { keys, configured, across_tenants, .. } = self.options;
        let apart_by = if *across_tenants { Vec::new() } else { configured.tenant_properties() };
        for row in rows {
            let key = row.value("key")?;
            let members = members(row)?;
            check_is_comparable(&members, keys)?;
            let differs = |&tenant: &&str| {
                members
                    .iter()
                    .any(|member| member.properties.get(tenant) != members[0].properties.get(tenant))
            };
            if apart_by.iter().any(differs) {
                done.refused.push(key);
            } else {
                done.merges.push(Merge::of(key, &members));
            }
        }
        Ok(done)
    }
}

/// Refuses a group in which several nodes have a property whose values cannot be compared.
///
/// No property can hold a map. The server sends one in place of a type that is newer than the protocol, such
/// as its UUID, and two such maps may look alike although the values differ. A key may have such a type,
/// since only the server compares keys.
fn check_is_comparable(members: &[DuplicateNode], keys: &[String]) -> Result<()> {
    let mut seen = HashSet::new();
    for (name, value) in members.iter().flat_map(|member| &member.properties) {
        if matches!(value, Value::Map(_)) && !keys.contains(name) && !seen.insert(name) {
            return Err(Error::usage(format!(
                "`{name}` has a type that gdsrun cannot compare or log: {value}"
            ))
            .hint("store it as text, with Cypher's toString(), and run this again"));
        }
    }
    Ok(())
}

/// Reads one group's nodes from a row of members.cypher, the survivor first.
fn members(row: &Row) -> Result<Vec<DuplicateNode>> {
    let nodes: Vec<i64> = row.get("nodes")?;
    let labels: Vec<Vec<String>> = row.get("labels")?;
    let maps = if let Value::List(maps) = row.value("properties")? { maps } else { Vec::new() };
    let member = |((node, labels), map)| match map {
        Value::Map(properties) => Some(DuplicateNode { node, labels, properties }),
        _ => None,
    };
    Ok(nodes.into_iter().zip(labels).zip(maps).filter_map(member).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_arrives_as_a_map_can_be_a_key_but_is_never_discarded() {
        let properties = [("uid".to_owned(), Value::map([("originalType", "UUID".into())]))];
        let members = [1, 2].map(|node| DuplicateNode {
            node,
            labels: Vec::new(),
            properties: properties.clone().into(),
        });
        assert_eq!(check_is_comparable(&members, &["uid".into()]), Ok(()));
        assert!(check_is_comparable(&members, &["email".into()]).is_err());
    }
}
