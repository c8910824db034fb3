//! A key for rows that have none, as one more column of any source.
//!
//! A key such as `9f2c…-1` has two parts: a digest of the row's cells, and how many rows with just these
//! cells the source has had so far. So loading a file again changes nothing, equal rows of one file stay
//! apart, and different rows of another file overwrite none.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::input::Input;
use super::interface::{KnownType, Source};
use crate::error::{Error, Result};
use crate::ingest::load::columns::{folded, same_name};
use crate::text::shown;

/// A source with the generated key as its last column.
struct WithKey {
    source: Box<dyn Source>,
    names: Vec<String>,
    /// The source's columns in the order of their names, so that their order in the file does not count.
    by_name: Vec<(String, usize)>,
    /// How many rows have had each digest so far.
    occurrences: HashMap<u64, u32>,
    key: String,
}

/// Wraps `source` so that it has a last column called `property`, which holds the generated key.
pub fn with_generated_key(source: Box<dyn Source>, property: &str) -> Result<Box<dyn Source>> {
    if source.columns().iter().any(|name| same_name(name, property)) {
        return Err(Error::usage(format!("--generate-key would overwrite the column {}", shown(property)))
            .hint("give the key another name, or use that column with --key"));
    }
    let names = [source.columns(), &[property.into()]].concat();
    let mut by_name: Vec<_> = source.columns().iter().map(|name| folded(name).collect()).zip(0..).collect();
    // The key must not depend on the flags.
    by_name.retain(|(_, column)| !source.is_nested(*column));
    by_name.sort();
    Ok(Box::new(WithKey { source, names, by_name, occurrences: HashMap::new(), key: String::new() }))
}

impl WithKey {
    /// A digest of the present row's cells and their columns' names. Stored keys depend on it, so it must
    /// never change.
    fn digest(&self) -> u64 {
        let mut hash = Sha256::new();
        for (name, column) in &self.by_name {
            if let Some(cell) = self.source.cell(*column) {
                for part in [name.as_bytes(), b"\0", cell.as_bytes(), b"\0"] {
                    hash.update(part);
                }
            }
        }
        hash.finalize()[..8].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }
}

impl Source for WithKey {
    fn input(&mut self) -> &mut Input {
        self.source.input()
    }

    fn columns(&self) -> &[String] {
        &self.names
    }

    fn known(&self, column: usize) -> Option<KnownType> {
        if column < self.source.columns().len() { self.source.known(column) } else { None }
    }

    fn delimiter(&self) -> u8 {
        self.source.delimiter()
    }

    fn advance(&mut self) -> Result<bool> {
        let has_row = self.source.advance()?;
        if has_row && self.source.check().is_ok() {
            let digest = self.digest();
            let occurrence = self.occurrences.entry(digest).or_default();
            *occurrence += 1;
            self.key = format!("{digest:016x}-{occurrence}");
        }
        Ok(has_row)
    }

    fn check(&self) -> Result<()> {
        self.source.check()
    }

    fn line(&self) -> u64 {
        self.source.line()
    }

    fn cell(&self, column: usize) -> Option<&str> {
        if column < self.source.columns().len() { self.source.cell(column) } else { Some(&self.key) }
    }

    fn written(&self) -> String {
        self.source.written()
    }

    fn rewind(&mut self) -> Result<()> {
        self.occurrences.clear();
        self.source.rewind()
    }
}
