//! What the history says of one run in one region, and the keys under which it is stored.

use std::collections::BTreeMap;

use chrono::{DateTime, FixedOffset, Utc};
use serde::{Deserialize, Serialize};

use crate::coordination::ledger;
use crate::db::Row;
use crate::error::{Error, Result};

/// The digests of the pages of each sheet, by the sheet's name.
pub type Pages = BTreeMap<String, Vec<String>>;

/// One `GdsrunEntry` node.
#[derive(Clone)]
pub struct Entry {
    /// The region's entries count from 1. A result that has no entry yet stands as number 0.
    pub number: i64,
    /// When the result was published, by the server's clock.
    pub recorded_at: DateTime<Utc>,
    pub about: About,
    pub(super) pages: Pages,
}

/// The run behind an entry, and what it did.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct About {
    pub run_id: String,
    /// The run's `$now`.
    pub as_of: DateTime<FixedOffset>,
    /// The run id or the date that a restore went back to.
    pub restores: Option<String>,
    /// How many nodes and pairs got a new value, and how many lost theirs.
    pub written: u64,
    pub removed: u64,
    /// How many had one afterwards, by the title of each result.
    pub sizes: BTreeMap<String, u64>,
    /// The sizes that each result had before, the latest first. Runs that only add new nodes do not count.
    pub earlier_sizes: BTreeMap<String, Vec<u64>>,
    pub is_new_only: bool,
    /// How many further results are left out, because their keys are missing or shared.
    pub unnamed: u64,
    pub origin: Origin,
}

impl About {
    pub fn size(&self) -> u64 {
        self.sizes.values().sum()
    }
}

/// What came before an entry.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The region had no result.
    #[default]
    Nothing,
    /// Nobody knows: the entry is a result that was found stored when the history began.
    Unknown,
    /// The entry before it, which may have expired.
    Entry,
}

impl Entry {
    /// Takes a row of entries.cypher.
    pub(super) fn of(row: &Row) -> Result<Self> {
        ledger::check_format(row.get("format")?)?;
        Ok(Self {
            number: row.get("number")?,
            recorded_at: DateTime::from_timestamp_millis(row.get("recorded")?).unwrap_or_default(),
            about: serde_json::from_str(row.get("about")?).map_err(damaged)?,
            pages: serde_json::from_str(row.get("pages")?).map_err(damaged)?,
        })
    }

    /// The entry that the stored result of a region without a history would get.
    pub fn of_stored(region: &ledger::RegionState) -> Option<Self> {
        let time =
            |text: &Option<String>| text.as_ref()?.split('[').next()?.parse::<DateTime<FixedOffset>>().ok();
        let written_at = time(&region.written_at).unwrap_or_default();
        let about = About {
            run_id: region.written_by.clone()?,
            as_of: time(&region.last_run.now).unwrap_or(written_at),
            origin: Origin::Unknown,
            ..About::default()
        };
        Some(Self { number: 0, recorded_at: written_at.into(), about, pages: Pages::new() })
    }
}

/// What the keys of a region's entries begin with. Each ends in its number.
pub(super) fn prefix(region_key: &str) -> String {
    format!("{region_key}#")
}

pub(super) fn key(region_key: &str, number: i64) -> String {
    format!("{}{number}", prefix(region_key))
}

/// What the keys of pages begin with. Each ends in its digest. The whole sheets of the newest entry belong to the
/// region, and the pages of an older entry to that entry, so `owner` is the key of either.
pub(super) fn page_prefix(owner: &str) -> String {
    format!("{owner}/")
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::failed(format!("the history is damaged: {cause}"))
        .hint("`gdsrun history --forget-all` deletes it, and the next run begins a new one")
}
