//! A key for rows that have none.
//!
//! A key such as `9f2c…-1` has two parts: a digest of the row's cells, and how many rows with just these
//! cells the source has had so far. So loading a file again changes nothing, equal rows of one file stay
//! apart, and different rows of another file overwrite none.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::cell::Cell;
use super::names::folded;
use super::table::Column;

/// Gives the keys of one reading of a source.
pub struct KeyGenerator {
    /// The columns in the order of their names, so that their order in the file does not count.
    by_name: Vec<(String, usize)>,
    /// How many rows have had each digest so far.
    occurrences: HashMap<u64, u32>,
}

impl KeyGenerator {
    pub fn new(columns: &[Column]) -> Self {
        let mut by_name: Vec<_> =
            columns.iter().map(|column| folded(&column.name).collect()).zip(0..).collect();
        by_name.sort();
        Self { by_name, occurrences: HashMap::new() }
    }

    /// The key of the next row. Stored keys depend on it, so it must never change.
    pub fn next(&mut self, cells: &[Cell]) -> String {
        let mut hash = Sha256::new();
        for (name, column) in &self.by_name {
            if let Some(cell) = cells[*column].text() {
                for part in [name.as_bytes(), b"\0", cell.as_bytes(), b"\0"] {
                    hash.update(part);
                }
            }
        }
        let digest = hash.finalize()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
        let occurrence = self.occurrences.entry(digest).or_default();
        *occurrence += 1;
        format!("{digest:016x}-{occurrence}")
    }
}
