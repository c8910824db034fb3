//! A sheet of a workbook, from Excel or LibreOffice. A formula gives the value that was saved with it.

use std::fs::File;
use std::io::BufReader;

use calamine::{
    CellErrorType, Data, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb, Xlsx,
};
use chrono::NaiveTime;

use super::cell::Cell;
use super::faults::{self, MOST_COLUMNS};
use super::format::Format;
use super::header::{self, FirstRows, ROWS_SEARCHED};
use super::input::Input;
use super::names::choose;
use super::table::{Column, Record, Table, Take};
use crate::cypher::Value;
use crate::error::{Error, Result};

const KIND: &str = "a workbook";
/// The library holds every cell of an .xls file's rectangles, empty ones too, so one stray cell could take gigabytes.
const MOST_XLS_CELLS: usize = 5_000_000;

pub struct Workbook {
    input: Input,
    sheet: String,
    columns: Vec<Column>,
    /// How many blank columns stand to the left of the table.
    margin: usize,
    /// The data starts below this row.
    skipped: u64,
}

/// An open workbook.
struct Book<'a> {
    name: &'a str,
    sheets: Sheets<BufReader<File>>,
}

impl Workbook {
    /// Takes the sheet that `format` names, or else the only visible one that has the wanted header.
    pub fn open(input: Input, format: &Format) -> Result<Self> {
        let (sheet, mut first) = faults::guarded(&input.name, KIND, || {
            let mut book = Book::open(&input)?;
            let mut sheets = Vec::new();
            for sheet in book.sheets.sheets_metadata().to_vec() {
                if sheet.typ == SheetType::WorkSheet
                    && (sheet.visible == SheetVisible::Visible || format.sheet.is_some())
                {
                    let first = book.first_rows(&sheet.name, format)?;
                    sheets.push((sheet.name, first));
                }
            }
            if format.sheet.is_none() {
                let has_header = |first: &FirstRows| first.with_header(format).is_some();
                let some_has_header = sheets.iter().any(|(_, first)| has_header(first));
                sheets.retain(
                    |(_, first)| if some_has_header { has_header(first) } else { !first.rows.is_empty() },
                );
            }
            let names: Vec<_> = sheets.iter().map(|(name, _)| name.clone()).collect();
            Ok(sheets.swap_remove(choose(&input.name, "sheet", &names, format.sheet.as_deref())?))
        })?;
        let blanks = |row: &[String]| row.iter().take_while(|cell| cell.is_empty()).count();
        let margin = first.rows.iter().map(|(_, row)| blanks(row)).min().unwrap_or(0);
        first.rows.iter_mut().for_each(|(_, row)| drop(row.drain(..margin)));
        let (_, layout) = header::find(&[first], &input.name, format)?;
        let columns = layout.names.into_iter().map(Column::named).collect();
        Ok(Self { input, sheet, columns, margin, skipped: layout.skipped })
    }
}

impl<'a> Book<'a> {
    fn open(input: &'a Input) -> Result<Self> {
        let file = || input.file().map(BufReader::new);
        let sheets = match Xlsx::new(file()?) {
            Ok(book) => Sheets::Xlsx(book),
            Err(cause) => {
                let mut options = XlsOptions::default();
                options.max_cells = MOST_XLS_CELLS;
                let xls = Xls::new_with_options(file()?, options);
                if let Err(cause @ XlsError::CellLimitExceeded { .. }) = xls {
                    let hint = "clear the cells that lie far from the table, or save it as .xlsx";
                    return Err(faults::damaged(&input.name, KIND, cause).hint(hint));
                }
                let other = (xls.map(Sheets::Xls).ok())
                    .or_else(|| Xlsb::new(file().ok()?).map(Sheets::Xlsb).ok())
                    .or_else(|| Ods::new(file().ok()?).map(Sheets::Ods).ok());
                other.ok_or_else(|| faults::damaged(&input.name, KIND, cause))?
            }
        };
        Ok(Self { name: &input.name, sheets })
    }

    fn first_rows(&mut self, sheet: &str, format: &Format) -> Result<FirstRows> {
        let mut first = FirstRows::default();
        self.each_row(sheet, format.skip_rows.unwrap_or(0), |line, row| {
            first.rows.push((line, row.iter().map(|data| cell(data).plain().into_owned()).collect()));
            Ok(first.rows.len() < ROWS_SEARCHED)
        })?;
        Ok(first)
    }

    /// Hands `take` each row below `skipped` that is not blank, up to its last filled cell, until it returns false.
    fn each_row(
        &mut self,
        sheet: &str,
        skipped: u64,
        mut take: impl FnMut(u64, &[Data]) -> Result<bool>,
    ) -> Result<()> {
        let name = self.name;
        let damaged = |cause: calamine::Error| faults::damaged(name, KIND, cause);
        let (mut line, mut row) = (0, Vec::new());
        let mut see = |down: u32, across: usize, data: Data| -> Result<bool> {
            if u64::from(down) < skipped
                || matches!(&data, Data::Empty)
                || matches!(&data, Data::String(text) if text.trim().is_empty())
            {
                return Ok(true);
            }
            if u64::from(down) + 1 != line && !row.is_empty() && !take(line, &std::mem::take(&mut row))? {
                return Ok(false);
            }
            line = u64::from(down) + 1;
            if across >= MOST_COLUMNS {
                faults::check_width(&format!("{name}, line {line}"), across + 1)?;
            }
            row.resize(row.len().max(across + 1), Data::Empty);
            row[across] = data;
            Ok(true)
        };
        if let Sheets::Xlsx(book) = &mut self.sheets {
            let mut cells = book.worksheet_cells_reader(sheet).map_err(|cause| damaged(cause.into()))?;
            while let Some(cell) = cells.next_cell().map_err(|cause| damaged(cause.into()))? {
                let (down, across) = cell.get_position();
                if !see(down, across as usize, cell.get_value().clone().into())? {
                    return Ok(());
                }
            }
        } else {
            // The library reads the other formats only as a whole.
            let range = self.sheets.worksheet_range(sheet).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (down, across, data) in range.used_cells() {
                if !see(top + down as u32, left as usize + across, data.clone())? {
                    return Ok(());
                }
            }
        }
        if row.is_empty() { Ok(()) } else { take(line, &row).map(drop) }
    }
}

fn cell(data: &Data) -> Cell<'_> {
    match data {
        Data::Empty | Data::Error(CellErrorType::NA) => Cell::Empty,
        Data::Error(error) => Cell::Text(error.to_string().into()),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            Cell::Text(text.trim().into())
        }
        Data::Bool(value) => Cell::Typed((*value).into()),
        Data::Int(number) => Cell::Typed((*number).into()),
        // A workbook keeps 15 digits. A longer number is given as it is shown, so that a rounded key is noticed.
        Data::Float(number) if number.abs() >= 1e15 => {
            Cell::Number(format!("{number:E}").replace('E', "E+").into())
        }
        Data::Float(number) if number.fract() == 0.0 => Cell::Typed((*number as i64).into()),
        Data::Float(number) => Cell::Typed((*number).into()),
        Data::DateTime(time) if time.is_duration() => Cell::Typed(super::values::duration(
            0,
            0,
            (time.as_f64() * 86_400_000.0).round() as i128 * 1_000_000,
        )),
        Data::DateTime(time) => match time.as_datetime() {
            Some(moment) if (0.0..1.0).contains(&time.as_f64()) => {
                Cell::Typed(Value::LocalTime(moment.time()))
            }
            Some(moment) if moment.time() == NaiveTime::MIN => Cell::Typed(Value::Date(moment.date())),
            Some(moment) => Cell::Typed(Value::LocalDateTime(moment)),
            None => Cell::Text("out of range".into()),
        },
    }
}

impl Table for Workbook {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        faults::guarded(&self.input.name, KIND, || {
            Book::open(&self.input)?.each_row(&self.sheet, self.skipped, |line, row| {
                let (margin, row) = row.split_at(self.margin.min(row.len()));
                let fault = (row.len() > self.columns.len()
                    || margin.iter().any(|data| *data != Data::Empty))
                .then(|| {
                    Error::usage("the row has a cell outside the header's columns")
                        .hint("give that column a name, or clear the cell")
                });
                take(Record { fault, ..Record::new(line, row.iter().map(cell).collect()) })?;
                Ok(true)
            })
        })
    }
}
