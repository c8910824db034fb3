//! What a region's run leaves for the next one, as JSON on the region's `GdsrunRegion` node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;
use crate::results::change::Change;

/// A write stores one as it begins, and another as it ends.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    /// A digest of the settings that gave the stored communities their shapes. It is empty while a write that
    /// decided afresh is unfinished, so that the next run decides afresh too.
    pub shaping: String,
    /// A digest of all that the result was made from, and of the ids that it gave. It is empty during a write.
    pub fingerprint: String,
    /// The figures that only a computation can give.
    pub figures: BTreeMap<String, u64>,
    /// What the last run that computed has changed, and its `$now` in RFC 3339.
    pub changes: Vec<Change>,
    pub changed_at: String,
    /// The `$now` of the last run, if that was a later one which found everything as it was.
    pub unchanged_at: Option<String>,
    pub unfinished: Option<UnfinishedWrite>,
}

/// What an unfinished write has overwritten, and the run that repeats it still needs.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct UnfinishedWrite {
    /// Each community's size before that write. `None` if it was the region's first.
    pub previous_sizes: Option<BTreeMap<String, u64>>,
}

impl Summary {
    /// A summary only spares work and steadies ids, so one that cannot be read counts as none.
    pub(super) fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    pub(super) fn json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// Those of a ledger's regions that have one, by name.
    pub async fn of_regions(db: &Db, ledger_key: &str) -> Result<BTreeMap<String, Self>> {
        let mut summaries = BTreeMap::new();
        for row in db.read(&runner("summaries").with("key", ledger_key)).await? {
            let (region, json): (String, String) = (row.get("region")?, row.get("summary")?);
            summaries.extend(Self::parse(&json).map(|summary| (region, summary)));
        }
        Ok(summaries)
    }

    /// What the very last run has changed.
    pub fn last_changes(&self) -> &[Change] {
        if self.unchanged_at.is_some() { &[] } else { &self.changes }
    }
}
