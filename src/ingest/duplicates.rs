//! Finds the keys that several nodes of a label share.

use serde::Serialize;
use serde_json::json;

use super::label::Label;
use crate::cypher::Value;
use crate::db::Row;
use crate::error::Result;
use crate::text::shell_word;

/// One value of the key, and the ids of the nodes that share it.
pub struct DuplicateGroup {
    pub key: Value,
    pub nodes: Vec<i64>,
}

/// A group as a report shows it: its key, and how many nodes share it.
#[derive(Serialize)]
pub struct Example {
    pub key: Value,
    pub nodes: usize,
}

/// Returns every group of nodes that agree in all the properties of `keys`, the largest group first.
pub async fn find(label: &Label<'_>, keys: &[impl Serialize]) -> Result<Vec<DuplicateGroup>> {
    let mut groups = Vec::new();
    let take = |row: Row| {
        groups.push(DuplicateGroup { key: row.value("key")?, nodes: row.get("nodes")? });
        Ok(())
    };
    label.db.each(&label.query("dedupe/groups", json!({ "keys": keys }))?, take).await?;
    Ok(groups)
}

/// Summarises the first groups for a report.
pub fn examples(groups: &[DuplicateGroup]) -> Vec<Example> {
    const MOST: usize = 50;
    groups
        .iter()
        .take(MOST)
        .map(|group| Example { key: group.key.clone(), nodes: group.nodes.len() })
        .collect()
}

/// The `gdsrun dedupe` command line that lists these duplicates, for use in a hint.
pub fn command(label: &str, keys: &[impl AsRef<str>]) -> String {
    let keys: String = keys.iter().map(|key| format!(" --key {}", shell_word(key.as_ref()))).collect();
    format!("gdsrun dedupe --label {}{keys}", shell_word(label))
}
