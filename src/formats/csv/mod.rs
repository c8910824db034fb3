//! CSV, whose cells have no types.
//!
//! The bytes pass through `dialect`, which makes their quoting standard, to `records`, which parses and checks each row.

mod dialect;
mod records;

use std::sync::Once;

use self::records::Records;
use super::cell::Cell;
use super::format::Format;
use super::header::{self, FirstRows, ROWS_SEARCHED};
use super::input::Input;
use super::names::same_name;
use super::table::{Column, Record, Table, Take};
use crate::error::{Error, Result};
use crate::text;

/// The delimiters that are tried. Where several fit alike, the last wins.
const DELIMITERS: [u8; 4] = *b"|\t;,";

pub struct Csv {
    input: Input,
    format: Format,
    delimiter: u8,
    columns: Vec<Column>,
    /// The data starts below this line.
    skipped: u64,
    /// What there is to say about the rows is said after the first reading.
    remarks: Once,
}

impl Csv {
    /// `start` is a copy of the first bytes of the text.
    pub fn open(input: Input, start: &[u8], format: &Format) -> Result<Self> {
        let delimiters = format.delimiter.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
        let records = |delimiter| Records::new(start, &input.name, delimiter, format);
        let readings: Vec<_> =
            delimiters.iter().map(|&delimiter| first_rows(records(delimiter), format)).collect();
        let (index, mut layout) = header::find(&readings, &input.name, format)?;
        let delimiter = delimiters[index];
        if layout.skipped > 0 && has_row_names(records(delimiter), layout.skipped, layout.names.len()) {
            layout.names.insert(0, String::new());
        }
        let columns = layout.names.into_iter().map(Column::named).collect();
        Ok(Self {
            input,
            format: format.clone(),
            delimiter,
            columns,
            skipped: layout.skipped,
            remarks: Once::new(),
        })
    }

    fn check_width(&self, width: usize) -> Option<Error> {
        (width != self.columns.len()).then(|| {
            let (found, expected) = (text::plural(width, "cell"), text::plural(self.columns.len(), "column"));
            Error::usage(format!("the row has {found}, and the file has {expected}")).hint(
                "put a cell that holds the separator in quotes, remove notes below the data, and give row names a cell in \
                 the header; --delimiter and --skip-rows settle the separator and the header",
            )
        })
    }
}

fn first_rows(mut records: Records<&[u8]>, format: &Format) -> FirstRows {
    let mut first = FirstRows::default();
    while first.rows.len() < ROWS_SEARCHED && first.failure.is_none() {
        match records.advance(format.skip_rows.unwrap_or(0)) {
            Ok(true) => first.rows.push((records.line(), records.cells().map(String::from).collect())),
            Ok(false) => break,
            Err(error) => first.failure = Some(error),
        }
    }
    first
}

/// Whether the first row has one cell more than the header, and begins with a number in quotes. R's `write.table` numbers
/// its rows so. Without the quotes, the extra cell may as well come from a separator in the data.
fn has_row_names(mut records: Records<&[u8]>, skipped: u64, names: usize) -> bool {
    records.advance(skipped) == Ok(true)
        && records.cells().len() == names + 1
        && records.begins_with_a_quote
        && records.cell(0).parse::<u64>().is_ok()
        && !records.cell(names).is_empty()
}

impl Table for Csv {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn delimiter(&self) -> u8 {
        self.delimiter
    }

    fn read(&self, take: Take) -> Result<()> {
        let name = &self.input.name;
        let mut records =
            Records::new(self.input.text(self.format.encoding)?, name, self.delimiter, &self.format);
        let (mut repeated_headers, mut header_like_line) = (0u64, None);
        while records.advance(self.skipped)? {
            let mut pairs = records.cells().zip(&self.columns);
            let is_like_header = pairs.len() == self.columns.len()
                && pairs.all(|(cell, column)| same_name(cell.trim_start_matches('\u{feff}'), &column.name));
            // Files that were joined end to end repeat their header. But a single cell may equal it by chance, unless
            // a byte order mark shows that it starts a file.
            if is_like_header && (self.columns.len() > 1 || records.cell(0).starts_with('\u{feff}')) {
                repeated_headers += 1;
                continue;
            } else if is_like_header {
                header_like_line.get_or_insert(records.line());
            }
            let written = || {
                let mut row = csv::WriterBuilder::new().delimiter(self.delimiter).from_writer(Vec::new());
                row.write_record(records.cells()).expect("memory takes any write");
                String::from_utf8_lossy(&row.into_inner().unwrap_or_default()).trim_end_matches('\n').into()
            };
            take(Record {
                line: records.line(),
                cells: records
                    .cells()
                    .map(|cell| if cell.is_empty() { Cell::Empty } else { Cell::Untyped(cell) })
                    .collect(),
                fault: self.check_width(records.cells().len()),
                written: Some(&written),
            })?;
        }
        self.remarks.call_once(|| {
            if repeated_headers > 0 {
                tracing::info!(
                    "{name}: passed over {} repeating the header",
                    text::plural(repeated_headers, "row")
                );
            }
            if let Some(line) = header_like_line {
                tracing::warn!(
                    "{name}, line {line} equals the header, and is loaded as a row; if it is none, remove it"
                );
            }
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::formats::format::{Quoting, Wanted};

    proptest! {
        #![proptest_config(crate::fuzzed(300))]

        #[test]
        fn any_text_gives_rows_as_wide_as_the_header_or_an_error_that_names_the_file(
            text in "(id|a|1|[,;\t|]|[\"' \\\\]|\r|\n|\u{feff}|é|\0){0,40}",
            quoting in prop::sample::select(&[Quoting::Double, Quoting::Single, Quoting::Backslash, Quoting::None][..]),
            skip_rows in prop::option::of(0..3u64),
            columns in prop::collection::vec("id|a|", 0..3),
        ) {
            let mut copy = tempfile::tempfile().unwrap();
            std::io::Write::write_all(&mut copy, text.as_bytes()).unwrap();
            let wanted = Wanted { header: vec!["id".into()], ..Wanted::default() };
            let format = Format { quoting, skip_rows, columns, wanted, ..Format::default() };
            let outcome = Csv::open(Input::of_copy("f", copy), text.as_bytes(), &format).and_then(|csv| {
                csv.read(&mut |row| {
                    assert!(row.fault.is_some() || row.cells.len() == csv.columns.len());
                    row.written.unwrap()();
                    Ok(())
                })
            });
            prop_assert!(outcome.err().is_none_or(|error| error.message.starts_with('f')));
        }
    }
}
