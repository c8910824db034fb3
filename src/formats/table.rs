//! What every format gives: columns, and rows of cells.

use super::cell::Cell;
use super::values::types::Type;
use crate::error::{Error, Result};

/// The rows of one file or query.
pub trait Table: Send + Sync {
    fn columns(&self) -> &[Column];

    /// Hands each row to `take`, from the first. An error means that nothing after it can be trusted.
    fn read(&self, take: Take) -> Result<()>;

    /// The character between cells, which hints at the decimal mark.
    fn delimiter(&self) -> u8 {
        b','
    }
}

pub type Take<'a> = &'a mut dyn FnMut(Record) -> Result<()>;

/// A column's name, and what its source declares about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Column {
    pub name: String,
    /// The type that a schema gives, whatever the rows hold.
    pub declared: Option<Type>,
    /// Whether its numbers are exact decimals, which may become floats only if that keeps every digit.
    pub is_decimal: bool,
    /// The reference system of its geometries, as the source spells it.
    pub system: Option<String>,
}

/// One row of a table.
pub struct Record<'a> {
    /// The line on which the row starts or, in a format without lines, its number.
    pub line: u64,
    pub cells: Vec<Cell<'a>>,
    /// Why the row is malformed. Its cells may then be too few, too many or misplaced.
    pub fault: Option<Error>,
    /// Gives the row as a text file has it.
    pub written: Option<&'a dyn Fn() -> String>,
}

impl Column {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn declared(name: impl Into<String>, kind: Option<Type>) -> Self {
        Self { declared: kind, ..Self::named(name) }
    }

    /// The column of a GIS file's shapes.
    pub fn geometry(system: Option<String>) -> Self {
        Self { system, ..Self::declared("geometry", Some(Type::Text)) }
    }
}

impl<'a> Record<'a> {
    pub fn new(line: u64, cells: Vec<Cell<'a>>) -> Self {
        Self { line, cells, fault: None, written: None }
    }
}
