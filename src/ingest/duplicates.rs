//! Keys that several nodes of a label share.

use serde::Serialize;
use serde_json::json;

use super::label::Label;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::Result;
use crate::text::shell_word;

pub struct Group {
    pub key: Value,
    pub nodes: Vec<i64>,
}

/// A group, for a report.
#[derive(Serialize)]
pub struct Example {
    pub key: Value,
    pub nodes: usize,
}

/// The largest first.
pub async fn find(label: &Label<'_>, keys: &[impl Serialize]) -> Result<Vec<Group>> {
    let mut groups = Vec::new();
    let take = |row: Row| {
        groups.push(Group { key: row.value("key")?, nodes: row.get("nodes")? });
        Ok(())
    };
    label.db.each(&label.query("dedupe/groups", json!({ "keys": keys }))?, take).await?;
    Ok(groups)
}

pub fn examples(groups: &[Group]) -> Vec<Example> {
    const MOST: usize = 50;
    groups
        .iter()
        .take(MOST)
        .map(|group| Example { key: group.key.clone(), nodes: group.nodes.len() })
        .collect()
}

/// The command that shows them.
pub fn command(label: &str, keys: &[impl AsRef<str>]) -> String {
    let keys = String::from_iter(keys.iter().map(|key| format!(" --key {}", shell_word(key.as_ref()))));
    format!("gdsrun dedupe --label {}{keys}", shell_word(label))
}
