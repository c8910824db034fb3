//! What has happened to a cluster since the last run, as a dispatcher would put it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cypher::Value;
use crate::geo::Position;
use crate::text;

/// One piece of news about one cluster.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Change {
    pub id: String,
    pub kind: ChangeKind,
    /// How many deliveries it holds now. This is 0 for one that is gone.
    pub size: u64,
    /// How many it held after the last run. This is null for one that did not exist.
    pub previous_size: Option<u64>,
    /// The cluster that it split from, or those that it took in.
    pub parents: Vec<String>,
    /// Its centroid. For one that is gone this is the stored one, which an edited step may have left out.
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// A new cluster of deliveries that were in none.
    Pocket,
    /// It has gained more deliveries than chance gives a cluster of its size.
    Grew,
    /// It has lost more deliveries than chance takes from a cluster of its size.
    Shrank,
    /// A new cluster whose deliveries mostly had another.
    Split,
    /// It has taken in other clusters.
    Merged,
    /// Its demand has ended.
    Gone,
}

impl Change {
    pub fn position(&self) -> Option<Position> {
        Some([self.longitude?, self.latitude?])
    }

    /// Describes the change in words that follow the cluster's id, such as `grew from 120 to 310 deliveries`.
    /// `noun` is what a member is called.
    pub fn sentence(&self, noun: &str) -> String {
        let now = text::plural(self.size, noun);
        let before = self.previous_size.unwrap_or(0);
        let parents = text::listed(&self.parents);
        match self.kind {
            ChangeKind::Pocket => format!("is a new pocket of {now}"),
            ChangeKind::Grew => format!("grew from {} to {now}", text::count(before)),
            ChangeKind::Shrank => format!("shrank from {} to {now}", text::count(before)),
            ChangeKind::Split => format!("split from {parents} with {now}"),
            ChangeKind::Merged => format!("took in {parents}, and has {now}"),
            ChangeKind::Gone => format!("is gone; it had {}", text::plural(before, noun)),
        }
    }

    /// The same fields as a Cypher map, for a report's figures.
    pub fn value(&self) -> Value {
        let kind = serde_json::json!(self.kind);
        Value::map([
            ("id", (&self.id).into()),
            ("kind", kind.as_str().into()),
            ("size", self.size.into()),
            ("previous_size", self.previous_size.into()),
            ("parents", self.parents.iter().collect()),
            ("latitude", self.latitude.into()),
            ("longitude", self.longitude.into()),
        ])
    }

    /// Ranks the change by the deliveries that it concerns. A dispatcher should read the largest first.
    pub fn importance(&self) -> u64 {
        // A new border between the same deliveries matters less than demand that has come or gone.
        const DEMAND_OVER_BORDERS: u64 = 10;
        let deliveries = self.size.abs_diff(self.previous_size.unwrap_or(0));
        match self.kind {
            ChangeKind::Split | ChangeKind::Merged => deliveries,
            _ => deliveries * DEMAND_OVER_BORDERS,
        }
    }
}
