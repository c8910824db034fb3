//! What a run of clusters or zones leaves for the next one, as JSON on the region's `GdsrunRegion` node.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::results::change::Change;

/// What a run records about a region for the next run. A restore puts it back with the result.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Summary {
    /// A digest of the settings that gave the stored communities their shapes.
    pub shaping: String,
    /// A digest of all that the result was made from, and of the ids that it gave.
    pub fingerprint: String,
    /// The figures that only a computation can give.
    pub figures: BTreeMap<String, u64>,
    /// The changes that were found by the last run that computed.
    pub changes: Vec<Change>,
    /// The `$now` of that run, in RFC 3339.
    pub changed_at: String,
    /// The `$now` of the last run, if that was a later one which found everything as it was.
    pub unchanged_at: Option<String>,
}

impl Summary {
    /// A summary only spares work and steadies ids, so one that cannot be read counts as none.
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    pub fn json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// The changes of the very last run. There are none if that run found everything as it was.
    pub fn last_changes(&self) -> &[Change] {
        if self.unchanged_at.is_some() { &[] } else { &self.changes }
    }
}
