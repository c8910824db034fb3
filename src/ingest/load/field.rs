//! One property of a load: the columns that it comes from, and how their cells become its value.

use itertools::Itertools;

use super::columns::SourceColumns;
use super::key_damage::StoredDigits;
use super::options::PointColumn;
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::values::nulls;
use crate::formats::values::position::{self, AxisOrder};
use crate::formats::values::types::{Type, without_zero_fraction};
use crate::formats::{Cell, Column};
use crate::geo::ReferenceSystem;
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
    /// For a point, the system of its coordinates.
    system: ReferenceSystem,
    /// For a time, what is put after a cell that names no zone, such as `+02:00`.
    pub zone: Option<String>,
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
            system: ReferenceSystem::default(),
            zone: None,
        }
    }

    /// The field of a `--point`, and the columns that it uses. `crs` wins over the system that the source has `declared`.
    pub fn point(
        columns: &SourceColumns,
        declared: &[Column],
        point: &PointColumn,
        crs: Option<&str>,
    ) -> Result<(Field, Vec<usize>)> {
        let used: Vec<usize> =
            point.columns.iter().map(|name| columns.find("--point", name)).collect::<Result<_>>()?;
        let system = crs
            .or(declared[used[0]].system.as_deref())
            .map(ReferenceSystem::named)
            .transpose()?
            .unwrap_or_default();
        let origin = match used[..] {
            [latitude, longitude] => {
                let (north, east) = (&point.columns[0], &point.columns[1]);
                if latitude == longitude || position::is_swapped(north, east, &system) {
                    return Err(Error::usage(format!(
                        "--point takes `{north}` as the latitude and `{east}` as the longitude"
                    ))
                    .hint("name the latitude or the northing first; are they swapped? If their names mislead, --rename them"));
                }
                CellSource::Pair { latitude, longitude }
            }
            [column] => CellSource::WholePosition {
                column,
                order: point.order.or(position::order_in_name(&columns.names[column])),
            },
            _ => return Err(Error::usage("--point takes one column or two")),
        };
        Ok((Field { system, ..Self::new(columns, &point.property, &used, origin) }, used))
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

    /// The field's value in a row with these `cells`.
    pub fn value(&self, cells: &[Cell]) -> Result<Value> {
        match self.origin {
            CellSource::Key { column, kind, stored } => self.key(&cells[column].plain(), kind, stored),
            CellSource::Column { kind: None, .. } => Ok(Value::Null),
            CellSource::Column { column, kind: Some(Type::Text) } => Ok(self.text(&cells[column])),
            CellSource::Column { column, .. } if nulls::is_empty(&cells[column]) => Ok(Value::Null),
            CellSource::Column { column, kind: Some(kind) } => self.typed(&cells[column], kind),
            CellSource::Pair { latitude, longitude } => {
                position::from_pair(&cells[latitude], &cells[longitude], &self.system)
            }
            CellSource::WholePosition { column, order } => {
                position::from_text(&cells[column].plain(), order, &self.system)
            }
        }
    }

    fn typed(&self, cell: &Cell, kind: Type) -> Result<Value> {
        let in_its_zone = || kind.read(&format!("{}{}", cell.plain(), self.zone.as_ref()?));
        kind.value(cell).or_else(in_its_zone).ok_or_else(|| {
            Error::usage(format!("{} in column `{}` cannot be read as {kind}", shown(&cell.plain()), self.property))
                .hint("correct the cell, name it with --null, or pass another --type; `gdsrun load --help` lists them")
        })
    }

    fn text(&self, cell: &Cell) -> Value {
        let is_null = |text: &str| match self.text_nulls {
            TextNulls::None => false,
            TextNulls::Certain => nulls::is_certain_marker(text),
            TextNulls::All => nulls::is_marker(text),
        };
        cell.text().filter(|text| !is_null(text)).map(String::from).into()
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
