//! What a region's run leaves for the next one, as JSON on the region's `GdsrunRegion` node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cypher::templates::runner;
use crate::db::Db;
use crate::error::Result;
use crate::results::change::Change;

/// What a run records about a region for the next run. A write stores one summary as it begins, and another
/// as it ends.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    /// A digest of the settings that gave the stored communities their shapes. It is empty while a write that
    /// ignored the stored communities is unfinished, so that the next run ignores them too.
    pub shaping: String,
    /// A digest of all that the result was made from, and of the ids that it gave. It is empty during a write.
    pub fingerprint: String,
    /// The figures that only a computation can give.
    pub figures: BTreeMap<String, u64>,
    /// The changes that were found by the last run that computed.
    pub changes: Vec<Change>,
    /// The `$now` of that run, in RFC 3339.
    pub changed_at: String,
    /// The `$now` of the last run, if that was a later one which found everything as it was.
    pub unchanged_at: Option<String>,
    /// This is set while a write is under way, and stays if the write breaks off.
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

    /// Reads the summary of each of a ledger's regions that has one, by the region's name.
    pub async fn of_regions(db: &Db, ledger_key: &str) -> Result<BTreeMap<String, Self>> {
        let mut summaries = BTreeMap::new();
        for row in db.read(&runner("summaries").with("key", ledger_key)).await? {
            let region: String = row.get("region")?;
            let json: String = row.get("summary")?;
            if let Some(summary) = Self::parse(&json) {
                summaries.insert(region, summary);
            }
        }
        Ok(summaries)
    }

    /// The changes of the very last run. There are none if that run found everything as it was.
    pub fn last_changes(&self) -> &[Change] {
        if self.unchanged_at.is_some() { &[] } else { &self.changes }
    }
}
