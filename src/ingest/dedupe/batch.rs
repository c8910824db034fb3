//! Merges some groups in one transaction.

use serde_json::json;

use super::Options;
use super::log::Log;
use super::merge::{Member, Merge};
use crate::db::{self, Row};
use crate::error::Result;
use crate::ingest::duplicates::Group;
use crate::ingest::label::Label;
use crate::project::{Query, Value};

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
        self.log.write(&done.merges).map(|()| done)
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
        self.log.write(&done.merges)?;
        transaction.commit().await.map(|()| done)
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
        for row in rows {
            let (key, members) = (row.value("key")?, members(row)?);
            let differs = |tenant: &String| {
                members
                    .iter()
                    .any(|member| member.properties.get(tenant) != members[0].properties.get(tenant))
            };
            match self.options.apart_by.iter().any(differs) {
                true => done.refused.push(key),
                false => done.merges.push(Merge::of(key, &members)),
            }
        }
        Ok(done)
    }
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
