//! The table of a Shapefile's attributes, in dBASE's format: a header, and then rows of fixed width.
//!
//! It is read here because the `dbase` crate turns every number into a float, which rounds a long id, and passes over
//! deleted rows, which puts all later ones beside the wrong shapes.

use std::io::{self, BufReader, Read};

use chrono::NaiveDate;
use encoding_rs::Encoding;

use crate::cypher::Value;
use crate::error::Result;
use crate::formats::cell::Cell;
use crate::formats::faults;
use crate::formats::input::Input;
use crate::formats::table::Column;
use crate::formats::values::types::{DATE, FLOAT, INTEGER, Type};

/// The size of the header's start, and of each field's entry in it.
const ENTRY: usize = 32;
const END_OF_FIELDS: u8 = 0x0d;

pub struct Attributes {
    pub columns: Vec<Column>,
    pub rows: u64,
    widths: Vec<usize>,
    encoding: &'static Encoding,
    reader: BufReader<std::fs::File>,
    row: Vec<u8>,
}

impl Attributes {
    /// Reads the header. Without an `encoding`, the text is UTF-8, unless the header names a western code page.
    pub fn open(input: &Input, encoding: Option<&'static Encoding>) -> Result<Self> {
        let damaged = |cause: &str| faults::damaged(&input.name, "a Shapefile's table", cause);
        let mut reader = BufReader::new(input.file()?);
        let mut start = [0; ENTRY];
        reader.read_exact(&mut start).map_err(|_| damaged("it has no header"))?;
        let size = |at: usize| usize::from(u16::from_le_bytes([start[at], start[at + 1]]));
        let mut header = vec![0; size(8).saturating_sub(ENTRY)];
        reader.read_exact(&mut header).map_err(|_| damaged("its header is cut short"))?;
        let is_western = [0x03, 0x57, 0x58, 0x59].contains(&start[29]);
        let encoding =
            encoding.unwrap_or(if is_western { encoding_rs::WINDOWS_1252 } else { encoding_rs::UTF_8 });

        let (mut columns, mut widths) = (Vec::new(), Vec::new());
        for entry in header.as_chunks::<ENTRY>().0.iter().take_while(|entry| entry[0] != END_OF_FIELDS) {
            let name = entry[..11].split(|&byte| byte == 0).next().unwrap_or_default();
            let kind = match (entry[11], entry[17]) {
                (b'N', 0) if entry[16] <= 18 => Some(INTEGER),
                // So wide a whole number may not fit an integer.
                (b'N', 0) => None,
                (b'N' | b'F', _) => Some(FLOAT),
                (b'L', _) => Some(Type::Boolean),
                (b'D', _) => Some(DATE),
                (b'C', _) => Some(Type::Text),
                _ => return Err(damaged("it has a field that is not text, a number, a boolean or a date")),
            };
            columns.push(Column::declared(encoding.decode(name).0, kind));
            widths.push(usize::from(entry[16]));
        }
        if 1 + widths.iter().sum::<usize>() > size(10) {
            return Err(damaged("its fields are wider than its rows"));
        }
        let rows = u32::from_le_bytes([start[4], start[5], start[6], start[7]]).into();
        Ok(Self { columns, rows, widths, encoding, reader, row: vec![0; size(10)] })
    }

    /// Reads the next row, and returns whether it is in use, and not marked as deleted.
    pub fn advance(&mut self) -> io::Result<bool> {
        self.reader.read_exact(&mut self.row)?;
        Ok(self.row[0] != b'*')
    }

    /// The cells of the present row.
    pub fn cells(&self) -> Result<Vec<Cell<'_>>> {
        let mut rest = &self.row[1..];
        let mut cells = Vec::new();
        for (column, &width) in self.columns.iter().zip(&self.widths) {
            let field = rest.split_off(..width).unwrap_or_default();
            let field = field.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii();
            let text = self.encoding.decode_without_bom_handling_and_without_replacement(field);
            let text = text.ok_or_else(|| faults::not_text(self.encoding != encoding_rs::UTF_8))?;
            cells.push(match column.declared {
                _ if text.is_empty() => Cell::Empty,
                Some(Type::Text) => Cell::Text(text),
                // These are how a number, a boolean and a date are written that have no value.
                _ if text.starts_with(['*', '?']) || column.declared == Some(DATE) && text == "00000000" => {
                    Cell::Empty
                }
                Some(DATE) => NaiveDate::parse_from_str(&text, "%Y%m%d")
                    .map_or(Cell::Text(text), |date| Cell::Typed(Value::Date(date))),
                Some(Type::Boolean) => Cell::Text(text),
                _ => Cell::Number(text),
            });
        }
        Ok(cells)
    }
}
