//! Reads a source several times: first to settle the types and find bad rows, and then to check and to load it.

use std::sync::Arc;

use futures_util::Stream;
use indicatif::ProgressBar;

use super::keys::Keys;
use super::mapping::Mapping;
use super::options::Options;
use super::rejects::Rejects;
use super::survey::FirstReading;
use super::target::StoredKey;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::values::types::StoredTypes;
use crate::formats::{Dataset, Place, parts};
use crate::text;

/// A row of the source, converted to the values that are written.
pub struct MappedRow {
    pub place: Place,
    /// One value for each of the mapping's fields, beginning with the keys.
    pub values: Vec<Value>,
    /// The row's text for the file of rejects. It is empty unless the database may yet refuse the row.
    pub written: String,
}

/// Which of a source's rows to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    All,
    /// Those of the parts that an earlier load has not written.
    ToWrite,
}

/// A source that has been surveyed.
pub struct Reader {
    pub name: String,
    pub mapping: Mapping,
    /// How many sound rows the source has.
    pub all_rows: u64,
    /// How many of them are to be written.
    pub rows: u64,
    /// How many rows repeat the key of an earlier one.
    pub repeated: u64,
    /// Whether the outcome depends on the order of the rows, since some have one key or, for a generated key, equal cells.
    pub has_repeats: bool,
    /// Whether each part is to be written.
    pub to_write: Vec<bool>,
    source: Dataset,
    keeps_text: bool,
}

impl Reader {
    /// Reads all rows once. `stored_keys` has an entry for each key.
    pub fn survey(
        source: Dataset,
        options: &Options,
        stored_keys: &[StoredKey],
        stored_types: &StoredTypes,
        rejects: &Rejects,
        bar: &ProgressBar,
    ) -> Result<(Self, Keys)> {
        let name = source.name.clone();
        let mut mapping = Mapping::new(&source, options, stored_keys).map_err(|error| error.within(&name))?;
        let mut survey = FirstReading::new(&source, options, &mut mapping);
        let mut by_part = vec![0u64; source.files().count()];
        let (mut seen, mut has_equal_rows) = (0u64, false);
        source.read(
            |_| true,
            |row| {
                match survey.see(row) {
                    Ok(is_wanted) => by_part[row.place.part.unwrap_or(0)] += u64::from(is_wanted),
                    Err(error) => rejects.add(&row.place, error, &row.written())?,
                }
                has_equal_rows |= options.generated_key.is_some()
                    && row.cells.last().is_some_and(|key| !key.plain().ends_with("-1"));
                seen += 1;
                if seen.is_multiple_of(50_000) {
                    bar.set_message(format!("checked {}", text::plural(seen, "row")));
                }
                Ok(())
            },
        )?;
        let (keys, repeated) = survey.settle(stored_types).map_err(|error| error.within(&name))?;

        let has_repeats = repeated > 0 || has_equal_rows;
        let to_write = options.earlier.to_write(source.files(), has_repeats);
        let rows =
            by_part.iter().zip(&to_write).filter(|(_, is_written)| **is_written).map(|(rows, _)| rows).sum();
        let keeps_text = options.ends.is_some() && options.rejects.is_some();
        Ok((
            Self {
                name,
                mapping,
                all_rows: by_part.iter().sum(),
                rows,
                repeated,
                has_repeats,
                to_write,
                source,
                keeps_text,
            },
            keys,
        ))
    }

    /// A digest of the bytes that are to be written, or `None` for a stream.
    pub(super) fn fingerprint(&self) -> Result<Option<String>> {
        let mut digests = String::new();
        for (file, &is_written) in self.source.files().zip(&self.to_write) {
            let Some(file) = file else { return Ok(None) };
            digests += &if is_written { parts::fingerprint(file)? } else { "-".into() };
            if self.source.name != file.display().to_string() {
                digests += &text::digest(file.as_os_str().as_encoded_bytes());
            }
        }
        Ok(Some(digests))
    }

    /// Hands `take` each row, until it returns false. Bad rows are skipped silently, because the survey has reported them.
    pub(super) fn each(&self, extent: Extent, mut take: impl FnMut(MappedRow) -> bool) -> Result<()> {
        let mut goes_on = true;
        let outcome = self.source.read(
            |part| extent == Extent::All || self.to_write[part],
            |row| {
                if self.mapping.is_wanted(row) == Ok(true)
                    && let Ok(values) = self.mapping.values(row)
                {
                    let written = if self.keeps_text { row.written() } else { String::new() };
                    goes_on = take(MappedRow { place: row.place.clone(), values, written });
                }
                if goes_on { Ok(()) } else { Err(Error::failed("nobody takes the rows")) }
            },
        );
        if goes_on { outcome } else { Ok(()) }
    }

    /// The rows in batches of `size`. The next is read while one is being used.
    pub fn batches(
        self: &Arc<Self>,
        extent: Extent,
        size: usize,
    ) -> impl Stream<Item = Result<Vec<MappedRow>>> + Unpin + use<> {
        let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
        let reader = self.clone();
        tokio::task::spawn_blocking(move || {
            let mut batch = Vec::new();
            let outcome = reader.each(extent, |row| {
                batch.push(row);
                batch.len() < size || sender.blocking_send(Ok(std::mem::take(&mut batch))).is_ok()
            });
            if outcome.is_err() || !batch.is_empty() {
                let _ = sender.blocking_send(outcome.map(|()| batch));
            }
        });
        futures_util::stream::poll_fn(move |context| receiver.poll_recv(context))
    }
}
