//! One property of a load: the columns that it comes from, and how their cells become its value.

use itertools::Itertools;

use super::columns::SourceColumns;
use super::key_damage::StoredDigits;
use super::nulls;
use super::options::PointColumn;
use super::position::{self, AxisOrder};
use super::source::Source;
use super::types::{Type, without_zero_fraction};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::text::{shell_word, shown};

const LONGEST_KEY: usize = 8_000;

/// One property that a load sets, and where its value comes from.
pub struct Field {
    pub property: String,
    /// The names of the field's columns in the file, separated by commas.
    pub from: String,
    pub origin: CellSource,
    /// Why the field is text, if its first cells looked like another type.
    pub remark: Option<String>,
    /// Whether the user has set the field's type with a flag.
    pub is_type_given: bool,
    /// Whether some row that is to be loaded has a value for the field. The survey finds that out.
    pub has_values: bool,
    /// For a column of text, the null markers that count as empty.
    pub text_nulls: TextNulls,
}

/// The cells of a row that a field reads, and how it reads them. Columns are given by their index.
#[derive(Clone, Copy)]
pub enum CellSource {
    /// One part of a key. `stored` says what the keys in the database look like.
    Key { column: usize, kind: Type, stored: StoredDigits },
    /// An ordinary property. `kind` is `None` until the survey has ended, unless a flag or the source gives
    /// it.
    Column { column: usize, kind: Option<Type> },
    /// A point from two columns.
    Pair { latitude: usize, longitude: usize },
    /// A point from one column that holds both coordinates.
    WholePosition { column: usize, order: Option<AxisOrder> },
}

/// Which null markers (see `nulls`) count as an empty cell in a column of text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextNulls {
    /// No marker counts, because the user or the source has said that every cell is text.
    None,
    /// Only the markers that are never meant as text count, such as `#N/A`.
    Certain,
    /// Every marker counts, because the column holds nothing else, or is text only because its stored
    /// property is.
    All,
}

/// The type in which a key is read: that of the `stored` keys, else the `given` one, else text. It never
/// depends on the file's cells, or two files could give one id two nodes.
pub fn key_type(key: &str, stored: &[Type], given: Option<Type>) -> Result<Type> {
    let names = stored.iter().map(Type::to_string).join(" and ");
    match (stored, given) {
        ([], given) => Ok(given.unwrap_or(Type::Text)),
        (&[only], None) => Ok(only),
        (_, Some(given)) if stored.iter().any(|kind| kind.is_stored_like(given)) => Ok(given),
        (_, Some(given)) => Err(Error::usage(format!(
            "the key `{key}` is stored as {names}, so as {given} it would match no node"
        ))
        .hint("leave out its --type, or convert the stored keys first")),
        (_, None) => Err(Error::usage(format!("the key `{key}` is stored as {names}"))
            .hint(format!("choose with --type {}", shell_word(&format!("{key}=TYPE"))))),
    }
}

impl Field {
    pub fn new(columns: &SourceColumns, property: &str, used: &[usize], origin: CellSource) -> Field {
        let from = used.iter().map(|&column| columns.names[column].as_str()).join(", ");
        Field {
            property: property.into(),
            from,
            origin,
            remark: None,
            is_type_given: false,
            has_values: false,
            text_nulls: TextNulls::None,
        }
    }

    /// The field of a `--point`, and the columns that it uses.
    pub fn point(columns: &SourceColumns, point: &PointColumn) -> Result<(Field, Vec<usize>)> {
        let used: Vec<usize> =
            point.columns.iter().map(|name| columns.find("--point", name)).collect::<Result<_>>()?;
        let origin = match used[..] {
            [latitude, longitude] => {
                let (north, east) = (&point.columns[0], &point.columns[1]);
                if latitude == longitude || position::is_swapped(north, east) {
                    return Err(Error::usage(format!(
                        "--point takes `{north}` as the latitude and `{east}` as the longitude"
                    ))
                    .hint("name the latitude first, then the longitude; are they swapped?"));
                }
                CellSource::Pair { latitude, longitude }
            }
            [column] => CellSource::WholePosition {
                column,
                order: point.order.or(position::order_in_name(&columns.names[column])),
            },
            _ => return Err(Error::usage("--point takes one column or two")),
        };
        Ok((Self::new(columns, &point.property, &used, origin), used))
    }

    /// The column that the field stores, or `None` for a point.
    pub fn column(&self) -> Option<usize> {
        match self.origin {
            CellSource::Key { column, .. } | CellSource::Column { column, .. } => Some(column),
            CellSource::Pair { .. } | CellSource::WholePosition { .. } => None,
        }
    }

    /// The field's type, or `None` for a point.
    pub fn kind(&self) -> Option<Type> {
        match self.origin {
            CellSource::Key { kind, .. } => Some(kind),
            CellSource::Column { kind, .. } => Some(kind.unwrap_or(Type::Text)),
            CellSource::Pair { .. } | CellSource::WholePosition { .. } => None,
        }
    }

    /// The field's value in the source's present row.
    pub fn value(&self, row: &dyn Source) -> Result<Value> {
        let cell = |column| row.cell(column).unwrap_or_default();
        match self.origin {
            CellSource::Key { column, kind, stored } => self.key(cell(column), kind, stored),
            CellSource::Column { kind: None, .. } => Ok(Value::Null),
            CellSource::Column { column, kind: Some(Type::Text) } => Ok(self.text(row.cell(column))),
            CellSource::Column { column, .. } if nulls::is_absent(cell(column)) => Ok(Value::Null),
            CellSource::Column { column, kind: Some(kind) } => kind.read(cell(column)).ok_or_else(|| {
                let cell = shown(cell(column));
let name = &self.property;
                Error::usage(format!("{cell} in column `{name}` cannot be read as {kind}")).hint(
                    "correct the cell, name it with --null, or pass another --type; `gdsrun load --help` lists them",
                )
            }),
            CellSource::Pair { latitude, longitude } => position::from_pair(cell(latitude), cell(longitude)),
            CellSource::WholePosition { column, order } => position::from_text(cell(column), order),
        }
    }

    fn text(&self, cell: Option<&str>) -> Value {
        let is_null = |cell: &&str| match self.text_nulls {
            TextNulls::None => false,
            TextNulls::Certain => nulls::is_certain_marker(cell),
            TextNulls::All => nulls::is_marker(cell),
        };
        cell.filter(|cell| !is_null(cell)).into()
    }

    fn key(&self, cell: &str, kind: Type, stored: StoredDigits) -> Result<Value> {
        let name = &self.property;
        if cell.is_empty() {
            return Err(Error::usage(format!("the key `{name}` is empty"))
                .hint("every row needs a key: fill it in, remove the row, or choose another --key"));
        }
        if cell.len() > LONGEST_KEY {
            return Err(Error::usage(format!("the key `{name}` is longer than {LONGEST_KEY} bytes"))
                .hint("Neo4j cannot index it; choose another --key"));
        }
        // Where the keys are whole numbers, `12.0` means the node `12`.
        let are_whole = matches!(kind, Type::Integer(_)) || stored.are_all_digits;
        let cell = if are_whole { without_zero_fraction(cell).unwrap_or(cell) } else { cell };
        kind.read_strictly(cell).ok_or_else(|| {
            Error::usage(format!("the key `{name}` is {}, which is not a plain {kind}", shown(cell))).hint(
                "a key has the type of the stored keys, or else that of --type, and may lose no zero or digit to it",
            )
        })
    }
}
