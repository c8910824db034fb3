//! A GeoPackage, which is an SQLite database with a table for each layer.

use itertools::Itertools;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::cell::Cell;
use super::format::Format;
use super::input::Input;
use super::names::{choose, same_name};
use super::table::{Column, Record, Table, Take};
use super::values::types::{DATE, FLOAT, INTEGER, Type};
use super::{faults, wkb};
use crate::error::{Error, Result};
use crate::text::hexadecimal;

const KIND: &str = "a GeoPackage";
/// Views are left out, since one may compute without end.
const LAYERS: &str = "SELECT table_name FROM gpkg_contents JOIN sqlite_master ON name = table_name COLLATE NOCASE \
                      WHERE type = 'table' AND data_type IN ('features', 'attributes') AND name <> 'layer_styles' ORDER BY 1";
const COLUMNS: &str = "SELECT name, upper(type) FROM pragma_table_info(?)";
/// The column in which GIS programs number the rows.
const ROW_NUMBER: &str = "fid";
const GEOMETRY: &str = "SELECT column_name, srs_id, organization, organization_coordsys_id, definition \
                        FROM gpkg_geometry_columns LEFT JOIN gpkg_spatial_ref_sys USING (srs_id) WHERE table_name = ?";

pub struct GeoPackage {
    input: Input,
    /// The statement that reads the layer.
    select: String,
    columns: Vec<Column>,
    /// The index of the geometry's column.
    geometry: Option<usize>,
}

impl GeoPackage {
    pub fn open(input: Input, format: &Format) -> Result<Self> {
        let damaged = |cause| faults::damaged(&input.name, KIND, cause);
        let database = connect(&input)?;
        let layers = all(&database, LAYERS, [], |row| row.get(0)).map_err(damaged)?;
        let layer: String = layers[choose(&input.name, "layer", &layers, format.sheet.as_deref())?].clone();
        let of_row = |row: &rusqlite::Row| {
            Ok(Column::declared(row.get::<_, String>(0)?, declared(&row.get::<_, String>(1)?)))
        };
        let mut columns = all(&database, COLUMNS, [&layer], of_row).map_err(damaged)?;
        columns.retain(|column| {
            column.name != ROW_NUMBER || format.wanted.named.iter().any(|name| same_name(name, ROW_NUMBER))
        });
        let quoted = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let select = format!(
            "SELECT {} FROM {}",
            columns.iter().map(|column| quoted(&column.name)).join(", "),
            quoted(&layer)
        );

        let mut geometry = None;
        // A file that has only plain tables need not have the table of geometries.
        if database.table_exists(None, "gpkg_geometry_columns").map_err(damaged)? {
            for (name, system) in all(&database, GEOMETRY, [&layer], geometry_of).map_err(damaged)? {
                geometry = columns.iter().position(|column| column.name.eq_ignore_ascii_case(&name));
                geometry.inspect(|&index| columns[index] = Column::geometry(system));
            }
        }
        Ok(Self { input, select, columns, geometry })
    }
}

fn connect(input: &Input) -> Result<Connection> {
    let Some(path) = input.path() else {
        return Err(Error::usage(format!(
            "{} is a GeoPackage, which must be read from a plain file",
            input.name
        ))
        .hint("unpack or save it, and name that file"));
    };
    input.file()?;
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .map_err(|cause| faults::damaged(&input.name, KIND, cause))
}

fn all<T>(
    database: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    of_row: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<Vec<T>> {
    database.prepare(sql)?.query_map(parameters, of_row)?.collect()
}

/// The name of a geometry's column, and its reference system. The ids 0 and -1 mean that it has none.
fn geometry_of(row: &rusqlite::Row) -> rusqlite::Result<(String, Option<String>)> {
    let (id, organization, code): (i64, String, i64) = (row.get(1)?, row.get(2)?, row.get(3)?);
    let definition: String = row.get(4)?;
    let system = match definition.as_str() {
        _ if id <= 0 || definition.contains("Undefined SRS") => None,
        "undefined" | "" => Some(format!("{organization}:{code}")),
        _ => Some(definition),
    };
    Ok((row.get(0)?, system))
}

/// The type of a column. SQLite has times as text, with or without a zone, so their cells decide.
fn declared(theirs: &str) -> Option<Type> {
    Some(match theirs {
        "BOOLEAN" => Type::Boolean,
        "DATE" => DATE,
        "FLOAT" | "DOUBLE" | "REAL" => FLOAT,
        _ if theirs.contains("INT") => INTEGER,
        _ if theirs.starts_with("TEXT") || theirs.starts_with("BLOB") => Type::Text,
        _ => return None,
    })
}

/// A geometry as GeoJSON. It is well-known binary after a header, whose flags say how large a bounding box it has.
fn geometry(blob: &[u8]) -> Option<Cell<'static>> {
    let [b'G', b'P', _, flags, _, _, _, _, rest @ ..] = blob else { return None };
    let bounds = [0, 32, 48, 48, 64].get(usize::from(flags >> 1 & 7))?;
    Some(Cell::Json(wkb::geojson(rest.get(*bounds..)?)?.to_string().into()))
}

impl Table for GeoPackage {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn read(&self, take: Take) -> Result<()> {
        let damaged = |cause| faults::damaged(&self.input.name, KIND, cause);
        let database = connect(&self.input)?;
        let mut statement = database.prepare(&self.select).map_err(damaged)?;
        let mut rows = statement.query([]).map_err(damaged)?;
        for line in 1.. {
            let Some(row) = rows.next().map_err(damaged)? else { break };
            let mut record = Record::new(line, Vec::new());
            for (index, column) in self.columns.iter().enumerate() {
                let cell = match row.get_ref(index).map_err(damaged)? {
                    ValueRef::Null => Ok(Cell::Empty),
                    ValueRef::Integer(number) if column.declared == Some(Type::Boolean) => {
                        Ok(Cell::Typed((number != 0).into()))
                    }
                    ValueRef::Integer(number) => Ok(Cell::Typed(number.into())),
                    ValueRef::Real(number) => Ok(Cell::Typed(number.into())),
                    ValueRef::Text(text) => str::from_utf8(text)
                        .map(|text| Cell::Text(text.into()))
                        .or(Err("text that is not UTF-8")),
                    ValueRef::Blob(blob) if self.geometry == Some(index) => {
                        geometry(blob).ok_or("a curve, or a damaged geometry")
                    }
                    ValueRef::Blob(blob) => Ok(Cell::Text(hexadecimal(blob).into())),
                };
                if let Err(found) = cell {
                    record.fault = Some(Error::usage(format!("the column `{}` holds {found}", column.name)));
                }
                record.cells.push(cell.unwrap_or_default());
            }
            take(record)?;
        }
        Ok(())
    }
}
