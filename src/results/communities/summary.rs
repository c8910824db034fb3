//! What a run of clusters or zones leaves for the next one, as JSON on the region's `GdsrunRegion` node.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset};
use serde::{Deserialize, Serialize};

use crate::geo::Bounds;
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
    /// The changes that have not persisted for long enough yet, as `Pending::text`.
    pub pending: String,
    /// The groups that have gone, the latest first.
    pub lapsed: Vec<Lapsed>,
    /// The total load of the last runs of zones, the latest first.
    pub loads: Vec<f64>,
}

/// A group that has gone. One that comes to lie on its ground takes its id.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Lapsed {
    pub number: i64,
    /// Its west, south, east and north, in hundred-thousandths of a degree.
    corners: [i32; 4],
    /// When it went, in seconds since 1970.
    pub at: i64,
}

impl Lapsed {
    pub fn new(number: i64, Bounds { west, south, east, north }: Bounds, at: DateTime<FixedOffset>) -> Self {
        Self {
            number,
            corners: [west, south, east, north].map(|degrees| (degrees * 1e5).round() as i32),
            at: at.timestamp(),
        }
    }

    pub fn bounds(&self) -> Bounds {
        let [west, south, east, north] = self.corners.map(|steps| f64::from(steps) / 1e5);
        Bounds { west, south, east, north }
    }
}

impl Summary {
    /// A summary only spares work and steadies ids, so one that cannot be read counts as none.
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    pub fn json(&self) -> String {
        serde_json::json!(self).to_string()
    }

    /// How many days lie between the last run that computed and `now`.
    pub fn days_until(&self, now: DateTime<FixedOffset>) -> f32 {
        DateTime::parse_from_rfc3339(&self.changed_at)
            .map_or(0.0, |then| (now - then).as_seconds_f32() / 86_400.0)
    }

    /// The changes of the very last run. There are none if that run found everything as it was.
    pub fn last_changes(&self) -> &[Change] {
        if self.unchanged_at.is_some() { &[] } else { &self.changes }
    }
}
