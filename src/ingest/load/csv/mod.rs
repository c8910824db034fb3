//! CSV as a source. It is read twice: first to settle the types and find bad rows, then to load.

mod layout;
mod records;

use indicatif::ProgressBar;

use self::layout::Layout;
use self::records::{LARGEST_ROW, Records};
use super::Options;
use super::columns::same_name;
use super::input::{self, Bytes, Input};
use super::lanes::Row;
use super::mapping::Mapping;
use crate::error::{Error, Result};
use crate::text;

pub struct Csv {
    input: Input,
    layout: Layout,
    decoded: bool,
    records: Records<Bytes>,
}

impl Csv {
    pub fn open(options: &Options) -> Result<Self> {
        let mut input = Input::open(&options.path, options.format.encoding)?;
        let unreadable = |cause| Error::file("read", &options.path, cause);
        let mut text = input.text().map_err(unreadable)?;
        let start = input::peek(&mut text, 2 * LARGEST_ROW).map_err(unreadable)?;
        let layout = layout::find(&start, &input.name, options)?;
        if layout.titles > 0 {
            let titles = text::plural(layout.titles, "title row");
            tracing::info!("{}: the header is on line {}, below {titles}", input.name, layout.skipped);
        }
        let decoded = options.format.encoding.is_some();
        let records = Records::new(text, &input.name, layout.delimiter, decoded);
        Ok(Self { input, layout, decoded, records })
    }

    pub fn name(&self) -> &str {
        &self.input.name
    }

    pub fn columns(&self) -> &[String] {
        &self.layout.names
    }

    /// Checks every row, settles the open types of `mapping`, and gives the number of rows.
    pub fn survey(&mut self, mapping: &mut Mapping, bar: &ProgressBar) -> Result<u64> {
        let mut survey = mapping.survey();
        let mut rows = 0;
        while self.advance()? {
            let records = &self.records;
            survey
                .see(records.line(), |column| records.cell(column))
                .map_err(|error| records.place(error))?;
            rows += 1;
            if rows % 50_000 == 0 {
                bar.set_message(format!("checked {}", text::plural(rows, "row")));
            }
        }
        survey.settle(self.layout.delimiter).map_err(|error| error.within(self.name()))?;
        Ok(rows)
    }

    /// The rows from the start, after a survey.
    pub fn rows(mut self, mapping: Mapping) -> Result<impl Iterator<Item = Result<Row>> + Send> {
        let text = self.input.text().map_err(|cause| Error::file("read", self.name().as_ref(), cause))?;
        self.records = Records::new(text, self.name(), self.layout.delimiter, self.decoded);
        Ok(std::iter::from_fn(move || self.next_row(&mapping).transpose()))
    }

    fn next_row(&mut self, mapping: &Mapping) -> Result<Option<Row>> {
        if !self.advance()? {
            return Ok(None);
        }
        let records = &self.records;
        let values = mapping.values(|column| records.cell(column)).map_err(|error| records.place(error))?;
        Ok(Some(Row { line: records.line(), values }))
    }

    fn advance(&mut self) -> Result<bool> {
        let names = &self.layout.names;
        while self.records.advance(self.layout.skipped)? {
            let width = self.records.cells().len();
            if width != names.len() {
                let (found, expected) = (text::plural(width, "cell"), text::plural(names.len(), "column"));
                let error = Error::usage(format!("the row has {found}, and the file has {expected}")).hint(
                    "put a cell that holds the separator in quotes, and remove notes below the data; \
                     --delimiter and --skip-rows settle the separator and the header",
                );
                return Err(self.records.place(error));
            }
            // Files that were joined end to end repeat their header.
            let is_header = (self.records.cells().zip(names))
                .all(|(cell, name)| same_name(cell.trim_start_matches('\u{feff}'), name));
            if !is_header {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
