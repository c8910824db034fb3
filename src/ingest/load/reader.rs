//! Reads a source twice: first to settle the types and find bad rows, and then to load it.

use indicatif::ProgressBar;

use super::Options;
use super::mapping::Mapping;
use super::rejects::Rejects;
use super::source::Source;
use super::survey::FirstReading;
use super::target::StoredKey;
use super::types::StoredTypes;
use crate::cypher::Value;
use crate::error::Result;
use crate::process::blocking;
use crate::text;

/// A row of the source, converted to the values that are written.
pub struct MappedRow {
    pub line: u64,
    /// One value for each of the mapping's fields, beginning with the keys.
    pub values: Vec<Value>,
    /// The row's text for the file of rejects. It is empty unless the database may yet refuse the row.
    pub written: String,
}

/// A source that has been surveyed. As an iterator, it gives the rows that are to be loaded.
pub struct Reader {
    pub name: String,
    pub mapping: Mapping,
    /// How many rows are to be loaded.
    pub rows: u64,
    /// How many of the rows to be loaded repeat the key of an earlier one.
    pub repeated: u64,
    /// A digest of the file's bytes, or `None` for a stream.
    pub fingerprint: Option<String>,
    source: Box<dyn Source>,
    keeps_text: bool,
}

impl Reader {
    /// Has `check` look at all rows, and returns the reader at its first row again.
    pub async fn check_in_batches<F: Future<Output = Result<()>>>(
        mut self,
        size: usize,
        check: impl Fn(Vec<MappedRow>) -> F,
    ) -> Result<Self> {
        let mut rows = Vec::new();
        loop {
            // The next batch is read while the server looks up this one.
            let reading = blocking(move || {
                let next: Result<Vec<_>> = self.by_ref().take(size).collect();
                (self, next)
            });
            let (read, ()) = tokio::try_join!(reading, check(rows))?;
            (self, rows) = (read.0, read.1?);
            if rows.len() < size {
                check(rows).await?;
                self.rewind()?;
                return Ok(self);
            }
        }
    }

    /// Reads all rows once, and then rewinds the source. `stored_keys` has an entry for each key.
    pub fn survey(
        mut source: Box<dyn Source>,
        options: &Options,
        stored_keys: &[StoredKey],
        stored_types: &StoredTypes,
        rejects: &Rejects,
        bar: &ProgressBar,
    ) -> Result<Self> {
        let name = source.input().name.clone();
        let mut mapping =
            Mapping::new(&*source, options, stored_keys).map_err(|error| error.within(&name))?;
        let mut survey = FirstReading::new(&mut mapping, options.end_columns().len());
        let mut rows = 0u64;
        while source.advance()? {
            match survey.see(&*source) {
                Ok(is_wanted) => rows += u64::from(is_wanted),
                Err(error) => rejects.add(&name, source.line(), error, &source.written())?,
            }
            if source.line().is_multiple_of(50_000) {
                bar.set_message(format!("checked {}", text::plural(rows, "row")));
            }
        }
        let repeated = survey
            .settle(source.delimiter(), stored_types, options.trust_keys)
            .map_err(|error| error.within(&name))?;

        let fingerprint = source.input().fingerprint()?;
        source.rewind()?;
        Ok(Self {
            name,
            mapping,
            rows,
            repeated,
            fingerprint,
            source,
            keeps_text: options.ends.is_some() && options.rejects.is_some(),
        })
    }

    /// Goes back to the first row, once the last has been read.
    pub fn rewind(&mut self) -> Result<()> {
        self.source.rewind()
    }
}

impl Iterator for Reader {
    type Item = Result<MappedRow>;

    fn next(&mut self) -> Option<Result<MappedRow>> {
        loop {
            match self.source.advance() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
            // Bad rows are skipped silently here, because the survey has reported them.
            if self.mapping.is_wanted(&*self.source) == Ok(true)
                && let Ok(values) = self.mapping.values(&*self.source)
            {
                let written = if self.keeps_text { self.source.written() } else { String::new() };
                return Some(Ok(MappedRow { line: self.source.line(), values, written }));
            }
        }
    }
}
