//! JSON Lines as a source. A first reading finds the columns, which are the fields of all objects, and their types.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, BufReader, Read};

use serde_json::value::RawValue;

use super::faults::{self, LARGEST_ROW, MOST_COLUMNS};
use super::input::{Bytes, Input};
use super::interface::{Known, Source};
use super::json_types::Column;
use crate::error::{Error, Result};
use crate::ingest::load::types::unquoted;

pub struct JsonLines {
    input: Input,
    reader: BufReader<Bytes>,
    names: Vec<String>,
    types: Vec<Column>,
    numbers: HashMap<String, usize>,
    line: u64,
    text: String,
    cells: Result<Vec<Option<String>>>,
}

impl JsonLines {
    pub fn open(input: Input, text: Bytes, declared: Vec<(String, Column)>) -> Result<Self> {
        let (mut names, mut types): (Vec<_>, Vec<_>) = declared.into_iter().unzip();
        let mut numbers = HashMap::from_iter(names.iter().cloned().zip(0..));
        let mut source = Self {
            input,
            reader: BufReader::new(text),
            names: Vec::new(),
            types: Vec::new(),
            numbers: HashMap::new(),
            line: 0,
            text: String::new(),
            cells: Ok(Vec::new()),
        };
        while source.next_line()? {
            let fields = match fields(&source.text) {
                // Such as an indented document, whose every line would be a reject.
                Err(error) if names.is_empty() => return Err(source.place(error)),
                fields => fields.unwrap_or_default(),
            };
            for (name, value) in fields {
                let column = *numbers.entry(name).or_insert_with_key(|name: &String| {
                    names.push(name.clone());
                    types.push(Column::default());
                    names.len() - 1
                });
                if value.get() != "null" {
                    types[column].see(source.line, value.get());
                }
            }
            if names.len() > MOST_COLUMNS {
                let error =
                    Error::usage(format!("the objects have more than {MOST_COLUMNS} different fields"));
                return Err(source.place(error.hint("keep only those that are to be properties")));
            }
        }
        source.rewind()?;
        Ok(Self { names, types, numbers, ..source })
    }

    /// Moves to the next line that is not blank.
    fn next_line(&mut self) -> Result<bool> {
        loop {
            let mut bytes = std::mem::take(&mut self.text).into_bytes();
            bytes.clear();
            self.line += 1;
            let read = (&mut self.reader).take(LARGEST_ROW as u64 + 1).read_until(b'\n', &mut bytes);
            match read.map_err(|cause| self.place(faults::cut_short(cause)))? {
                0 => return Ok(false),
                1..=LARGEST_ROW => {}
                _ => {
                    return Err(self.place(
                        faults::too_large().hint("give each object a line, and leave large fields out"),
                    ));
                }
            }
            let decoded = self.input.is_decoded();
            let text = String::from_utf8(bytes).ok().filter(|text| !(decoded && text.contains('\u{fffd}')));
            self.text = text.ok_or_else(|| self.place(faults::not_text(decoded)))?;
            if !bare(&self.text).is_empty() {
                return Ok(true);
            }
        }
    }

    fn place(&self, error: Error) -> Error {
        faults::place(error, &self.input.name, self.line)
    }
}

fn bare(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}

fn fields(line: &str) -> Result<BTreeMap<String, &RawValue>> {
    serde_json::from_str(bare(line)).map_err(|cause| {
        Error::usage(format!("this is not a JSON object: {}", cause.to_string().replace("line 1 ", "")))
            .hint("each line holds one whole object; `jq -c .` writes them so")
    })
}

impl Source for JsonLines {
    fn input(&mut self) -> &mut Input {
        &mut self.input
    }

    fn columns(&self) -> &[String] {
        &self.names
    }

    fn known(&self, column: usize) -> Option<Known> {
        Some(self.types[column].known())
    }

    fn advance(&mut self) -> Result<bool> {
        if !self.next_line()? {
            return Ok(false);
        }
        self.cells = fields(&self.text).map(|fields| {
            let mut cells = vec![None; self.names.len()];
            for (name, value) in fields.iter().filter(|(_, value)| value.get() != "null") {
                if let Some(&column) = self.numbers.get(name) {
                    let text = if self.types[column].keeps_quotes() {
                        value.get().into()
                    } else {
                        unquoted(value.get())
                    };
                    cells[column] = Some(text.into_owned());
                }
            }
            cells
        });
        Ok(true)
    }

    fn check(&self) -> Result<()> {
        self.cells.as_ref().map(drop).map_err(Error::clone)
    }

    fn line(&self) -> u64 {
        self.line
    }

    fn cell(&self, column: usize) -> Option<&str> {
        self.cells.as_ref().ok()?[column].as_deref()
    }

    fn written(&self) -> String {
        bare(&self.text).into()
    }

    fn rewind(&mut self) -> Result<()> {
        self.reader = BufReader::new(self.input.text().map_err(|cause| self.input.unreadable(cause))?);
        self.line = 0;
        Ok(())
    }
}
