//! The values that a job has lately written in any of a tenant's regions, by key.
//!
//! A node that moves to another region takes its value along, and a write that broke off leaves older values behind.
//! The region's own newest entry has neither.

use std::ops::Range;

use rayon::slice::ParallelSliceMut;

use super::log::Log;
use super::sheet::Sheets;
use crate::coordination::Ledger;
use crate::db::Db;
use crate::error::{Kind, Result};
use crate::results::packed::fingerprint;

/// How many of each region's entries are read. A node's new region must run before its old one has added so many.
const ENTRIES: usize = 8;
/// How often a region is read again, because its run has replaced a page meanwhile.
const ATTEMPTS: usize = 5;

#[derive(Default)]
pub struct Recall {
    /// The rows in the order of their fingerprints.
    rows: Vec<Recalled>,
    values: Vec<u8>,
}

struct Recalled {
    /// A fingerprint of the sheet's name and the row's.
    name: u64,
    /// The place of the packed value in `values`.
    value: Range<usize>,
    is_newest: bool,
}

impl Recall {
    pub async fn read(db: &Db, ledger: &Ledger) -> Result<Self> {
        let mut recall = Self::default();
        for mut log in Log::of_ledger(db, ledger).await?.into_values() {
            let mut attempt = 1;
            let entries = loop {
                match stored_rows(&log).await {
                    Err(error) if error.kind == Kind::Later && attempt < ATTEMPTS => {
                        (log, attempt) = (Log::read(db, &log.key, ENTRIES).await?, attempt + 1);
                    }
                    outcome => break outcome?,
                }
            };
            for (place, sheets) in entries.iter().enumerate() {
                recall.add(sheets, place == 0);
            }
        }
        recall.rows.par_sort_unstable_by_key(|row| row.name);
        Ok(recall)
    }

    fn add(&mut self, sheets: &Sheets, is_newest: bool) {
        for (sheet_name, sheet) in sheets {
            for (name, value) in sheet.results() {
                let start = self.values.len();
                self.values.extend(value);
                let name = fingerprint((sheet_name.as_str(), name));
                self.rows.push(Recalled { name, value: start..self.values.len(), is_newest });
            }
        }
    }

    fn find(&self, sheet_name: &str, name: &[u8]) -> impl Iterator<Item = &Recalled> {
        let name = fingerprint((sheet_name, name));
        let first = self.rows.partition_point(|row| row.name < name);
        self.rows[first..].iter().take_while(move |row| row.name == name)
    }

    /// The packed values that the row with this packed name has had.
    pub fn values(&self, sheet_name: &str, name: &[u8]) -> Vec<&[u8]> {
        self.find(sheet_name, name).map(|row| &self.values[row.value.clone()]).collect()
    }

    /// Whether some region's history ends with a result for this packed name.
    pub fn is_current(&self, sheet_name: &str, name: &[u8]) -> bool {
        self.find(sheet_name, name).any(|row| row.is_newest)
    }
}

/// The rows that each of the newest entries holds. Only those of the first are a whole result.
async fn stored_rows(log: &Log) -> Result<Vec<Sheets>> {
    let shelf = log.shelf(ENTRIES).await?;
    let entries = log.entries.iter().enumerate().take(ENTRIES);
    entries.map(|(place, entry)| shelf.sheets(&log.page_prefix(place), &entry.pages)).collect()
}
