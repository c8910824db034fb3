//! All rows of a source, under one list of columns: those of its tables and their folders, then the nested fields that
//! are asked for, and last a generated key.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::cell::Cell;
use super::faults::{self, Place};
use super::format::Format;
use super::generated_key::KeyGenerator;
use super::input::Input;
use super::names::same_name;
use super::table::{Column, Record, Table};
use super::{detect, json, parts};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::text::shown;

pub struct Dataset {
    pub name: String,
    pub columns: Vec<Column>,
    parts: Vec<Part>,
    /// How many of the columns the parts themselves have.
    own: usize,
    /// For each nested field, the column that holds it and the path within that.
    nested: Vec<(usize, String)>,
    has_generated_key: bool,
    nulls: Vec<String>,
}

struct Part {
    name: Arc<str>,
    /// The file, or `None` for a pipe or a query.
    path: Option<PathBuf>,
    table: Box<dyn Table>,
    /// The dataset's column for each of the table's.
    places: Vec<usize>,
    /// The dataset's columns that the part's folders fill.
    partition: Vec<(usize, String)>,
}

pub struct Row<'a> {
    pub place: Place,
    /// One cell for each of the dataset's columns.
    pub cells: Vec<Cell<'a>>,
    /// Why the row is malformed, in which case its cells must not be loaded.
    pub fault: Option<Error>,
    written: Option<&'a dyn Fn() -> String>,
    columns: &'a [Column],
}

impl Row<'_> {
    /// Fails if the row is malformed, or too large to be loaded.
    pub fn check(&self) -> Result<()> {
        match &self.fault {
            Some(fault) => Err(fault.clone()),
            None if self.cells[..self.columns.len()].iter().map(Cell::size).sum::<usize>()
                > faults::LARGEST_ROW =>
            {
                Err(faults::too_large())
            }
            None => Ok(()),
        }
    }

    /// The row as text, for the file of rejects.
    pub fn written(&self) -> String {
        let member = |(column, cell): (&Column, &Cell)| {
            format!("{}:{}", serde_json::Value::from(&*column.name), cell.to_json())
        };
        match self.written {
            Some(written) => written(),
            None => format!("{{{}}}", self.columns.iter().zip(&self.cells).map(member).join(",")),
        }
    }
}

impl Dataset {
    /// Opens a file, a folder, a pattern, or `-` for standard input.
    pub fn open(path: &Path, format: &Format) -> Result<Self> {
        if !parts::are_several(path) {
            let input = Input::open(path)?;
            let (name, path) = (input.name.clone(), input.path().map(PathBuf::from));
            return Self::of_table(&name, path, detect::open(input, format, true)?, format);
        }
        let mut dataset = Self::empty(&path.display().to_string());
        for file in parts::list(path)? {
            let partition = parts::partition(&file);
            // A part's header lacks the columns that its folders give.
            let mut own = format.clone();
            for names in [&mut own.columns, &mut own.wanted.header] {
                names.retain(|name| !partition.iter().any(|(given, _)| same_name(given, name)));
            }
            let table = detect::open(Input::open(&file)?, &own, dataset.parts.is_empty())?;
            dataset.add(&file.display().to_string(), Some(file), table, partition)?;
        }
        dataset.with_derived_columns(format)
    }

    pub(super) fn of_table(
        name: &str,
        path: Option<PathBuf>,
        table: Box<dyn Table>,
        format: &Format,
    ) -> Result<Self> {
        let mut dataset = Self::empty(name);
        dataset.add(name, path, table, Vec::new())?;
        dataset.with_derived_columns(format)
    }

    fn empty(name: &str) -> Self {
        let (columns, parts, nested, nulls) = Default::default();
        Self { name: name.into(), columns, parts, own: 0, nested, has_generated_key: false, nulls }
    }

    /// Adds a part, and matches its columns with those of the earlier ones by name.
    fn add(
        &mut self,
        name: &str,
        path: Option<PathBuf>,
        table: Box<dyn Table>,
        folders: Vec<(String, Option<String>)>,
    ) -> Result<()> {
        faults::check_width(name, table.columns().len())?;
        let mut places = Vec::new();
        for column in table.columns() {
            let place = self.place_for(column, &places);
            let known = &mut self.columns[place];
            if known.system != column.system {
                return Err(Error::usage(format!(
                    "{name} has {} in another reference system than the parts before it",
                    shown(&column.name)
                ))
                .hint("load the parts of each system by themselves"));
            }
            // Where the parts declare different types, the cells decide.
            known.declared = known.declared.filter(|&kind| Some(kind) == column.declared);
            known.is_decimal |= column.is_decimal;
            places.push(place);
        }
        let mut partition = Vec::new();
        for (name, value) in folders {
            if !table.columns().iter().any(|own| same_name(&own.name, &name)) {
                let place = self.place_for(&Column::named(name), &[]);
                partition.extend(value.map(|value| (place, value)));
            }
        }
        faults::check_width(&self.name, self.columns.len())?;
        self.parts.push(Part { name: name.into(), path, table, places, partition });
        Ok(())
    }

    /// The index of the column that has the name of `column` and is not `taken`. It is added if there is none.
    fn place_for(&mut self, column: &Column, taken: &[usize]) -> usize {
        let find = |is_it: fn(&str, &str) -> bool| {
            self.columns
                .iter()
                .positions(|known| is_it(&known.name, &column.name))
                .find(|place| !taken.contains(place))
        };
        find(str::eq).or_else(|| find(same_name)).unwrap_or_else(|| {
            self.columns.push(column.clone());
            self.columns.len() - 1
        })
    }

    fn with_derived_columns(mut self, format: &Format) -> Result<Self> {
        self.own = self.columns.len();
        self.nulls = format.nulls.clone();
        for name in &format.wanted.named {
            if let Some((outer, path)) = name.split_once('.')
                && !self.columns.iter().any(|column| same_name(&column.name, name))
                && let Some(outer) = self.columns[..self.own].iter().position(|column| column.name == outer)
                && self.has_field(outer, path)?
            {
                self.nested.push((outer, path.into()));
                self.columns
                    .push(Column { system: self.columns[outer].system.clone(), ..Column::named(name) });
            }
        }
        if let Some(name) = &format.wanted.generated_key {
            if self.columns.iter().any(|column| same_name(&column.name, name)) {
                return Err(Error::usage(format!(
                    "{}: --generate-key would overwrite the column {}",
                    self.name,
                    shown(name)
                ))
                .hint("give the key another name, or use that column with --key"));
            }
            self.has_generated_key = true;
            self.columns.push(Column::named(name));
        }
        Ok(self)
    }

    /// Whether some row has a field at `path` within the column `outer`. A slip in a name must not pass for an empty column.
    fn has_field(&self, outer: usize, path: &str) -> Result<bool> {
        let mut is_found = false;
        let outcome = self.read(
            |_| true,
            |row| {
                is_found = json::within(&row.cells[outer], path).is_some();
                // An error is the only way to end a reading early.
                if is_found { Err(Error::failed("")) } else { Ok(()) }
            },
        );
        if is_found { Ok(true) } else { outcome.map(|()| false) }
    }

    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    /// The file of each part, or `None` for a pipe or a query.
    pub fn files(&self) -> impl Iterator<Item = Option<&Path>> {
        self.parts.iter().map(|part| part.path.as_deref())
    }

    /// Whether a nested field of the column is asked for.
    pub fn is_opened(&self, column: usize) -> bool {
        self.nested.iter().any(|(outer, _)| *outer == column)
    }

    pub fn delimiter(&self) -> u8 {
        self.parts[0].table.delimiter()
    }

    /// Hands `take` each row of the parts whose index `is_wanted`.
    pub fn read(
        &self,
        is_wanted: impl Fn(usize) -> bool,
        mut take: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let mut keys = self.has_generated_key.then(|| KeyGenerator::new(&self.columns[..self.own]));
        for (index, part) in self.parts.iter().enumerate() {
            // A generated key counts the equal rows of all earlier parts.
            if !is_wanted(index) && keys.is_none() {
                continue;
            }
            let number = (*part.name != self.name).then_some(index);
            part.table.read(&mut |Record { line, cells, fault, written }| {
                let place = Place { file: part.name.clone(), part: number, line };
                let own = self.arranged(part, cells);
                let key = keys.as_mut().filter(|_| fault.is_none()).map(|keys| keys.next(&own));
                let outer;
                let mut cells = if self.nested.is_empty() {
                    own
                } else {
                    outer = own;
                    let nested = self
                        .nested
                        .iter()
                        .map(|(column, path)| json::within(&outer[*column], path).unwrap_or_default());
                    outer
                        .iter()
                        .map(Cell::borrowed)
                        .chain(nested.map(|cell| self.unless_null(cell)))
                        .collect()
                };
                if self.has_generated_key {
                    cells.push(key.as_deref().map_or(Cell::Empty, Cell::Untyped));
                }
                if is_wanted(index) {
                    take(&Row { place, cells, fault, written, columns: &self.columns[..self.own] })
                } else {
                    Ok(())
                }
            })?;
        }
        Ok(())
    }

    /// A part's cells, in the order of the dataset's columns.
    fn arranged<'a>(&self, part: &'a Part, cells: Vec<Cell<'a>>) -> Vec<Cell<'a>> {
        let mut all = vec![Cell::Empty; self.own];
        for (cell, &place) in cells.into_iter().zip(&part.places) {
            all[place] = self.unless_null(cell);
        }
        for (place, value) in &part.partition {
            all[*place] = self.unless_null(Cell::Untyped(value));
        }
        all
    }

    fn unless_null<'a>(&self, cell: Cell<'a>) -> Cell<'a> {
        let is_spelt_so = |null: &String| match &cell {
            Cell::Typed(Value::Float(number)) => null.parse() == Ok(*number),
            _ => cell.text().is_some_and(|text| text == **null),
        };
        if self.nulls.iter().any(is_spelt_so) { Cell::Empty } else { cell }
    }
}
