//! CSV as a source.
//!
//! `layout` finds the delimiter and the header. The bytes then pass through `dialect`, which makes their
//! quoting standard, to `records`, which parses and checks each row.

mod dialect;
mod layout;
mod records;

use self::layout::Layout;
use self::records::Records;
use super::input::{Bytes, Input};
use super::interface::Source;
use crate::error::{Error, Result};
use crate::ingest::load::columns::same_name;
use crate::ingest::load::{Format, Options};
use crate::text;

/// A CSV file whose layout has been found.
pub struct Csv {
    input: Input,
    layout: Layout,
    format: Format,
    records: Records<Bytes>,
    /// How many rows were passed over as copies of the header.
    repeated_headers: u64,
    /// In a file of one column, the first line that reads like the header and was taken as a row.
    header_like_line: Option<u64>,
}

impl Csv {
    /// `start` is a copy of the first bytes of `text`.
    pub fn open(input: Input, text: Bytes, start: &[u8], options: &Options) -> Result<Self> {
        let layout = layout::find(start, &input.name, options)?;
        if layout.titles > 0 {
            let titles = text::plural(layout.titles, "title row");
            tracing::info!("{}: the header is on line {}, below {titles}", input.name, layout.skipped);
        }
        let records = Records::new(text, &input.name, layout.delimiter, &options.format);
        Ok(Self {
            input,
            layout,
            format: options.format.clone(),
            records,
            repeated_headers: 0,
            header_like_line: None,
        })
    }
}

impl Source for Csv {
    fn input(&mut self) -> &mut Input {
        &mut self.input
    }

    fn columns(&self) -> &[String] {
        &self.layout.names
    }

    fn delimiter(&self) -> u8 {
        self.layout.delimiter
    }

    fn advance(&mut self) -> Result<bool> {
        let names = &self.layout.names;
        while self.records.advance(self.layout.skipped)? {
            let mut pairs = self.records.cells().zip(names);
            let is_like_header = pairs.len() == names.len()
                && pairs.all(|(cell, name)| same_name(cell.trim_start_matches('\u{feff}'), name));
            if !is_like_header {
                return Ok(true);
            }
            // Files that were joined end to end repeat their header. But a single cell may equal it by
            // chance, unless it starts a file: with a byte order mark, or on top of one whose names --columns
            // gave.
            let line = self.records.line();
            let starts_file =
                self.records.cell(0).starts_with('\u{feff}') || self.layout.skipped == 0 && line == 1;
            if names.len() == 1 && !starts_file {
                self.header_like_line.get_or_insert(line);
                return Ok(true);
            }
            self.repeated_headers += 1;
        }
        Ok(false)
    }

    fn check(&self) -> Result<()> {
        let (width, columns) = (self.records.cells().len(), self.layout.names.len());
        if width == columns {
            return Ok(());
        }
        let (found, expected) = (text::plural(width, "cell"), text::plural(columns, "column"));
        Err(Error::usage(format!("the row has {found}, and the file has {expected}")).hint(
            "put a cell that holds the separator in quotes, and remove notes below the data; \
             --delimiter and --skip-rows settle the separator and the header",
        ))
    }

    fn line(&self) -> u64 {
        self.records.line()
    }

    fn cell(&self, column: usize) -> Option<&str> {
        Some(self.records.cell(column))
            .filter(|cell| !cell.is_empty() && !self.format.nulls.iter().any(|null| null == cell))
    }

    fn written(&self) -> String {
        let mut row = csv::WriterBuilder::new().delimiter(self.layout.delimiter).from_writer(Vec::new());
        row.write_record(self.records.cells()).expect("memory takes any write");
        String::from_utf8_lossy(&row.into_inner().unwrap_or_default()).trim_end_matches('\n').into()
    }

    fn rewind(&mut self) -> Result<()> {
        let name = &self.input.name;
        if self.repeated_headers > 0 {
            tracing::info!(
                "{name}: passed over {} repeating the header",
                text::plural(self.repeated_headers, "row")
            );
        }
        if let Some(line) = self.header_like_line {
            tracing::warn!(
                "{name}, line {line} equals the header, and is loaded as a row; if it is none, remove it"
            );
        }
        let text = self.input.text().map_err(|cause| self.input.unreadable(cause))?;
        self.records = Records::new(text, &self.input.name, self.layout.delimiter, &self.format);
        Ok(())
    }
}
