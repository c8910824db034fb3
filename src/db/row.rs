//! One row of a result, whether it came as a record of its own or packed with others.

use neo4rs::{BoltList, BoltType, DeError};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::MapDeserializer;

use super::convert::from_bolt;
use crate::cypher;
use crate::cypher::{Columns, Parameters, Statement, Value};
use crate::error::{Error, Result};
use crate::geo::{self, Position};
use crate::results::Table;

/// One row of a result. It knows its statement, so that an error about a column can name the file.
pub struct Row {
    cells: Cells,
    statement: Statement,
}

enum Cells {
    Record(neo4rs::Row),
    /// One of several rows that came in one record (see packed.cypher), with the names of its columns.
    Packed(Columns, Vec<BoltType>),
}

impl Row {
    /// Adds the rows of one of the statement's records to `rows`.
    pub(super) fn unpack(record: neo4rs::Row, statement: &Statement, rows: &mut impl Extend<Self>) {
        let row = |cells| Self { cells, statement: statement.clone() };
        let items = |list| if let BoltType::List(BoltList { value }) = list { value } else { Vec::new() };
        match statement.packed_columns() {
            None => rows.extend([row(Cells::Record(record))]),
            Some(columns) => {
                let packed = record.get("rows").into_iter().flat_map(items);
                rows.extend(packed.map(|cells| row(Cells::Packed(columns, items(cells)))));
            }
        }
    }

    /// Reads one column as a `T`.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, column: &str) -> Result<T> {
        let found = match &self.cells {
            Cells::Record(record) => record.get(column),
            Cells::Packed(columns, cells) => (columns.iter().zip(cells).find(|(name, _)| **name == column))
                .map_or(Err(DeError::NoSuchProperty), |(_, cell)| T::deserialize(cell.into_deserializer())),
        };
        found.map_err(|cause| {
            let problem = match cause {
                DeError::NoSuchProperty => format!("returns no column `{column}`"),
                cause => format!("returns an unusable `{column}`: {cause}"),
            };
            Error::usage(format!("{} {problem}", self.statement.file()))
        })
    }

    /// Reads a column of any type.
    pub fn value(&self, column: &str) -> Result<Value> {
        // A packed cell is at hand, and deserializing it would cost far more than copying it.
        if let Cells::Packed(columns, cells) = &self.cells
            && let Some(cell) = columns.iter().position(|name| *name == column).and_then(|at| cells.get(at))
        {
            return Ok(from_bolt(cell.clone()));
        }
        self.get(column).map(from_bolt)
    }

    /// Reads a column that must be an integer, a float or null.
    pub fn number(&self, column: &str) -> Result<Option<f64>> {
        match self.value(column)? {
            Value::Null => Ok(None),
            value => value.as_number().map(Some).ok_or_else(|| {
                Error::usage(format!(
                    "{} returns {value} as `{column}`, which must be a number",
                    self.statement.file()
                ))
            }),
        }
    }

    fn columns(&self) -> Vec<&str> {
        match &self.cells {
            Cells::Record(record) => record.keys().into_iter().map(|key| key.value.as_str()).collect(),
            Cells::Packed(columns, _) => columns.to_vec(),
        }
    }

    /// The row's `latitude` and `longitude`; `None` if they are missing, out of range or (0, 0).
    pub fn position(&self) -> Result<Option<Position>> {
        let position = self.number("longitude")?.zip(self.number("latitude")?).map(Position::from);
        Ok(position.filter(|&position| geo::is_usable(position)))
    }

    /// The row's `key`, which a write sends back to recognise the node.
    pub fn key(&self) -> Result<Value> {
        match self.value("key")? {
            // No property holds a map. The server sends one for a type that this protocol lacks, such as
            // UUID.
            Value::Map(_) => Err(Error::usage(
                "a node's key arrives as a map, which no write could match with the stored key",
            )
            .hint("a native UUID does so; set `key` to a property that holds text or a number")),
            key => Ok(key),
        }
    }

    /// The names of the row's columns, in the statement's order as far as its text shows that.
    pub fn ordered_columns(&self) -> Vec<String> {
        let written = cypher::columns(&cypher::code(self.statement.text())).unwrap_or_default();
        let mut names: Vec<_> = self.columns().into_iter().map(String::from).collect();
        if matches!(self.cells, Cells::Record(_)) {
            names.sort_by_key(|name| {
                (written.iter().position(|known| known == name).unwrap_or(usize::MAX), name.clone())
            });
        }
        names
    }

    /// Adds the row to a table. The first gives the table its columns.
    pub fn add_to(&self, table: &mut Table) -> Result<()> {
        if table.columns.is_empty() {
            table.columns = self.ordered_columns();
        }
        let cells: Vec<_> = table.columns.iter().map(|column| self.value(column)).collect::<Result<_>>()?;
        table.push(cells);
        Ok(())
    }

    pub fn has(&self, column: &str) -> bool {
        match &self.cells {
            Cells::Record(_) => self.columns().contains(&column),
            Cells::Packed(columns, _) => columns.contains(&column),
        }
    }

    pub fn values(&self) -> Result<Parameters> {
        self.columns().into_iter().map(|column| Ok((column.into(), self.value(column)?))).collect()
    }

    /// The row as a struct with a field for each column.
    pub fn to<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        let typed = match &self.cells {
            Cells::Record(record) => record.to_strict(),
            Cells::Packed(columns, cells) => {
                T::deserialize(MapDeserializer::new(columns.iter().copied().zip(cells)))
            }
        };
        typed.map_err(|cause| {
            Error::failed(format!("{} returned an unusable row: {cause}", self.statement.file()))
        })
    }
}
