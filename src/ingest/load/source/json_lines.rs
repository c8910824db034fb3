//! JSON Lines as a source. A first reading finds the columns, which are the fields of all objects, and their
//! types.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use super::faults::{self, LARGEST_ROW, MOST_COLUMNS};
use super::input::{Bytes, Input};
use super::interface::{KnownType, Source};
use super::json_fields::{self, JsonFields};
use super::json_types::JsonColumn;
use crate::error::{Error, Result};
use crate::ingest::load::Options;
use crate::ingest::load::types::unquoted;

/// The character that stands before each line of a GeoJSON text sequence.
pub const RECORD_SEPARATOR: char = '\u{1e}';

/// A source with one JSON object on each line.
pub struct JsonLines {
    input: Input,
    reader: BufReader<Bytes>,
    names: Vec<String>,
    types: Vec<JsonColumn>,
    /// The index of each column, by its name.
    numbers: HashMap<String, usize>,
    line: u64,
    text: String,
    /// The cells of the present row, or why its line is not an object.
    cells: Result<Vec<Option<String>>>,
    shape: RowShape,
}

/// How an object becomes a row.
#[derive(Clone)]
struct RowShape {
    /// The nested fields that flags name, such as `point.lat`. Each is a column beside the object's own
    /// fields.
    paths: Vec<String>,
    /// Whether a GeoJSON feature's properties become the row's fields.
    flattens_features: bool,
}

impl JsonLines {
    /// Reads all lines once to find the columns and their types. `declared` has the columns that a schema
    /// gives.
    pub fn open(
        input: Input,
        text: Bytes,
        declared: Vec<(String, JsonColumn)>,
        options: &Options,
    ) -> Result<Self> {
        let (mut names, mut types): (Vec<_>, Vec<_>) = declared.into_iter().unzip();
        let mut numbers: HashMap<_, _> = names.iter().cloned().zip(0..).collect();
        let mut source = Self {
            input,
            reader: BufReader::new(text),
            names: Vec::new(),
            types: Vec::new(),
            numbers: HashMap::new(),
            line: 0,
            text: String::new(),
            cells: Ok(Vec::new()),
            shape: RowShape::new(options),
        };
        while source.next_line()? {
            let fields = match source.shape.fields(&source.text) {
                // A file that begins with a bad line, such as an indented document, would have only rejects.
                Err(error) if names.is_empty() => return Err(source.place(error)),
                fields => fields.unwrap_or_default(),
            };
            for (name, value) in fields {
                let column = *numbers.entry(name).or_insert_with_key(|name: &String| {
                    names.push(name.clone());
                    types.push(JsonColumn::default());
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
    line.trim_start_matches(['\u{feff}', RECORD_SEPARATOR]).trim()
}

impl RowShape {
    fn new(options: &Options) -> Self {
        let named = options.named_columns();
        let paths = named.iter().filter(|name| name.contains('.')).map(|&path| path.to_owned()).collect();
        // Flags that name only a feature's `id` ask for it as a plain object, whose members are stored as
        // JSON text.
        let is_plain = options.points.is_empty() && options.keys == ["id"];
        Self { paths, flattens_features: !is_plain }
    }

    fn fields<'a>(&self, line: &'a str) -> Result<JsonFields<'a>> {
        let object = json_fields::parse(bare(line)).map_err(|cause| {
            Error::usage(format!("this is not a JSON object: {}", cause.to_string().replace("line 1 ", "")))
                .hint("each line holds one whole object; `jq -c .` writes them so")
        })?;
        let nested =
            self.paths.iter().filter_map(|path| Some((path.clone(), json_fields::at_path(&object, path)?)));
        let nested = Vec::from_iter(nested);
        let is_feature = self.flattens_features && json_fields::is_feature(&object);
        let mut fields = if is_feature { json_fields::of_feature(&object) } else { object };
        fields.extend(nested);
        Ok(fields)
    }
}

impl Source for JsonLines {
    fn input(&mut self) -> &mut Input {
        &mut self.input
    }

    fn columns(&self) -> &[String] {
        &self.names
    }

    fn known(&self, column: usize) -> Option<KnownType> {
        let mut known = self.types[column].known();
        // Whoever names a field of an object knows that the object itself is stored as text.
        if self.shape.paths.iter().any(|path| path.starts_with(&format!("{}.", self.names[column]))) {
            known.remark = None;
        }
        Some(known)
    }

    fn is_nested(&self, column: usize) -> bool {
        let name = &self.names[column];
        self.shape.paths.contains(name)
            && name.split('.').next().is_some_and(|outer| self.numbers.contains_key(outer))
    }

    fn advance(&mut self) -> Result<bool> {
        if !self.next_line()? {
            return Ok(false);
        }
        self.cells = self.shape.fields(&self.text).map(|fields| {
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
