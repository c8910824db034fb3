//! Merges some groups in one transaction.

use std::collections::HashSet;

use serde_json::json;

use super::log::Log;
use super::merge::{Member, Merge};
use super::options::Options;
use crate::cypher::{Query, Value};
use crate::db::{self, Row};
use crate::error::{Error, Result};
use crate::ingest::duplicates::Group;
use crate::ingest::label::Label;

pub struct Batches<'a> {
    pub label: &'a Label<'a>,
    pub options: &'a Options,
    pub log: Log,
}

#[derive(Default)]
pub struct Done {
    pub merges: Vec<Merge>,
    /// The keys of the groups that span tenants.
    pub refused: Vec<Value>,
    pub relationships: u64,
}

impl Batches<'_> {
    /// What merging would do.
    pub async fn preview(&self, groups: &[Group]) -> Result<Done> {
        let done = self.plan(&self.label.db.read(&self.members(groups)?).await?)?;
        self.log.plan(&done.merges).map(|_| done)
    }

    pub async fn apply(&self, groups: &[Group]) -> Result<Done> {
        db::retrying(|| self.apply_once(groups)).await
    }

    async fn apply_once(&self, groups: &[Group]) -> Result<Done> {
        let mut transaction = self.label.db.begin().await?;
        let mut nodes = Vec::from_iter(groups.iter().flat_map(|group| group.nodes.iter().copied()));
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
        // Before the commit, so that no value is gone without a trace.
        let entry = self.log.plan(&done.merges)?;
        transaction.commit().await?;
        self.log.confirm(entry, &done.merges).map(|()| done)
    }

    fn query(&self, name: &str) -> Result<Query> {
        let Options { keys, by, newest, .. } = self.options;
        self.label.query(&format!("dedupe/{name}"), json!({ "keys": keys, "by": by, "newest": newest }))
    }

    fn members(&self, groups: &[Group]) -> Result<Query> {
        let nodes = groups.iter().map(|group| Value::from_iter(group.nodes.iter().copied()));
        Ok(self.query("members")?.with_list("groups", nodes))
    }

    fn plan(&self, rows: &[Row]) -> Result<Done> {
        let mut done = Done::default();
        let Options { keys, configured, across_tenants, .. } = self.options;
        let apart_by = if *across_tenants { Vec::new() } else { configured.tenant_properties() };
        for row in rows {
            let (key, members) = (row.value("key")?, members(row)?);
            check_is_comparable(&members, keys)?;
            let differs = |&tenant: &&str| {
                members
                    .iter()
                    .any(|member| member.properties.get(tenant) != members[0].properties.get(tenant))
            };
            match apart_by.iter().any(differs) {
                true => done.refused.push(key),
                false => done.merges.push(Merge::of(key, &members)),
            }
        }
        Ok(done)
    }
}

/// No property can hold a map. The server sends one in place of a type that is newer than the protocol, such as its
/// UUID, and two of them may look alike and differ. A key may be one, since only the server compares keys.
fn check_is_comparable(members: &[Member], keys: &[String]) -> Result<()> {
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

fn members(row: &Row) -> Result<Vec<Member>> {
    let (nodes, labels): (Vec<i64>, Vec<Vec<String>>) = (row.get("nodes")?, row.get("labels")?);
    let maps = if let Value::List(maps) = row.value("properties")? { maps } else { Vec::new() };
    let member = |((node, labels), map)| match map {
        Value::Map(properties) => Some(Member { node, labels, properties }),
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
        let members =
            [1, 2].map(|node| Member { node, labels: Vec::new(), properties: properties.clone().into() });
        assert_eq!(check_is_comparable(&members, &["uid".into()]), Ok(()));
        assert!(check_is_comparable(&members, &["email".into()]).is_err());
    }
}
