//! JSON Lines, a JSON array and GeoJSON. A first reading finds the columns, which are the fields of all objects.

mod document;
mod fields;
mod words;

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::Encoding;

use self::document::TakeObject;
pub use self::fields::{members, within};
use self::words::Standardised;
use super::cell::Cell;
use super::faults::{self, LARGEST_ROW, MOST_COLUMNS};
use super::input::Input;
use super::table::{Column, Record, Table, Take};
use crate::error::{Error, Result};

/// The character that stands before each line of a GeoJSON text sequence.
const RECORD_SEPARATOR: char = '\u{1e}';

pub struct Json {
    input: Input,
    encoding: Option<&'static Encoding>,
    is_document: bool,
    columns: Vec<Column>,
    /// The index of each column, by its name.
    numbers: HashMap<String, usize>,
}

/// Whether text that begins with `start` is JSON with rows.
pub fn begins(start: &[u8]) -> bool {
    let opening = String::from_utf8_lossy(&start[..start.len().min(4096)])
        .replace(['\u{feff}', RECORD_SEPARATOR, ' ', '\t', '\r', '\n'], "");
    opening.starts_with("{\"") || opening.starts_with("[{\"") || opening == "[]"
}

impl Json {
    /// `start` is a copy of the first bytes of the text.
    pub fn open(input: Input, start: &[u8], encoding: Option<&'static Encoding>) -> Result<Self> {
        let start = io::read_to_string(Standardised::new(String::from_utf8_lossy(start).as_bytes()))
            .unwrap_or_default();
        let is_document = document::is_one_document(&start);
        let json = Self { input, encoding, is_document, columns: Vec::new(), numbers: HashMap::new() };
        let (mut columns, mut numbers) = (Vec::new(), HashMap::new());
        let system = json.each_object(&mut |line, object| {
            let place = |error| faults::place(error, &json.input.name, line);
            let fields = match fields::of_row(object) {
                // A file that begins with a bad line, such as an indented document, would have only rejects.
                Err(error) if columns.is_empty() => return Err(place(error)),
                fields => fields.unwrap_or_default(),
            };
            for name in fields.into_keys() {
                numbers.entry(name).or_insert_with_key(|name: &String| {
                    columns.push(Column::named(name));
                    columns.len() - 1
                });
            }
            if columns.len() > MOST_COLUMNS {
                let error =
                    Error::usage(format!("the objects have more than {MOST_COLUMNS} different fields"));
                return Err(place(error.hint("keep only those that are to be properties")));
            }
            Ok(())
        })?;
        if let Some(&geometry) = numbers.get("geometry") {
            columns[geometry].system = system;
        }
        Ok(Self { columns, numbers, ..json })
    }

    /// Hands each object to `take`, and returns the reference system that the file names.
    fn each_object(&self, take: TakeObject) -> Result<Option<String>> {
        let text = Standardised::new(self.input.text(self.encoding)?);
        if self.is_document {
            return document::read(&self.input.name, text, take);
        }
        each_line(&self.input.name, text, self.encoding.is_some(), take).map(|()| None)
    }
}

/// Hands `take` each line that is not blank. Text that `is_decoded` has U+FFFD in place of invalid bytes.
pub fn each_line(name: &str, text: impl Read, is_decoded: bool, take: TakeObject) -> Result<()> {
    let mut text = BufReader::new(text);
    let mut bytes = Vec::new();
    for line in 1.. {
        let place = |error| faults::place(error, name, line);
        bytes.clear();
        let read = (&mut text).take(LARGEST_ROW as u64 + 1).read_until(b'\n', &mut bytes);
        match read.map_err(|cause| place(faults::cut_short(cause)))? {
            0 => break,
            1..=LARGEST_ROW => {}
            _ => {
                return Err(place(
                    faults::too_large().hint("give each object a line, and leave large fields out"),
                ));
            }
        }
        let object = str::from_utf8(&bytes).ok().filter(|text| !(is_decoded && text.contains('\u{fffd}')));
        let object = object.ok_or_else(|| place(faults::not_text(is_decoded)))?;
        let object = object.trim_start_matches(['\u{feff}', RECORD_SEPARATOR]).trim();
        if !object.is_empty() {
            take(line, object)?;
        }
    }
    Ok(())
}

impl Table for Json {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        let each = self.each_object(&mut |line, object| {
            let (mut cells, fields) = (vec![Cell::Empty; self.columns.len()], fields::of_row(object));
            for (name, value) in fields.iter().flatten() {
                if let Some(&column) = self.numbers.get(name) {
                    cells[column] = Cell::of_json(value.get());
                }
            }
            take(Record { line, cells, fault: fields.err(), written: Some(&|| object.into()) })
        });
        each.map(drop)
    }
}
