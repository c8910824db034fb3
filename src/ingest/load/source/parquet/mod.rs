//! Parquet as a source, with the types of its schema.
//!
//! Its rows are read one row group at a time, and copied to a scratch file as JSON Lines. From there nested
//! fields and lists are read as they are from JSON.

mod values;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{ConvertedType, LogicalType};
use parquet::file::metadata::FileMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{Type as ParquetType, TypePtr};

use super::faults::MOST_COLUMNS;
use super::input::{self, Bytes, Input};
use super::interface::Source;
use super::json_lines::JsonLines;
use crate::error::{Error, Result};
use crate::ingest::load::columns::same_name;
use crate::ingest::load::{Options, position};
use crate::text::shown;

/// The first bytes of every Parquet file.
pub const MAGIC: &[u8] = b"PAR1\x15";

/// Copies a Parquet file's rows to a scratch file, and opens that as a source.
pub fn open(mut input: Input, text: Bytes, options: &Options) -> Result<Box<dyn Source>> {
    let file = input.whole(text).map_err(|cause| input.unreadable(cause))?;
    let mut declared = Vec::new();
    let copying = |out: &mut dyn Write| {
        let reader = SerializedFileReader::new(file).map_err(damaged)?;
        let columns = columns(reader.metadata().file_metadata(), options)?;
        declared.extend(columns.iter().map(|column| (column.name().to_owned(), values::column_type(column))));
        copy_rows(&reader, &columns, out)
    };
    // The parquet crate panics on some damaged files.
    let copied = input.converted(|out| {
        catch_unwind(AssertUnwindSafe(|| copying(out)))
            .unwrap_or_else(|_| Err(damaged("its structure is not valid")))
    });
    let mut lines = copied.map_err(|error| error.within(&input.name))?;
    let text = lines.text().map_err(|cause| lines.unreadable(cause))?;
    Ok(Box::new(JsonLines::open(lines, text, declared, options)?))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::usage(format!("this cannot be read as Parquet: {cause}"))
        .hint("is the file cut short? Its compression must be Snappy, Zstandard, gzip, LZ4 or none")
}

/// The file's columns, if all of them can be read.
fn columns(metadata: &FileMetaData, options: &Options) -> Result<Vec<TypePtr>> {
    let mut readable = Vec::new();
    for column in metadata.schema().get_fields() {
        if options.points.iter().flat_map(|point| &point.columns).any(|name| same_name(name, column.name())) {
            check_reference_system(metadata, column)?;
        }
        if has_interval(column) {
            return Err(Error::usage(format!(
                "the column {} is an interval, which cannot be read",
                shown(column.name())
            ))
            .hint("write it as a number of seconds, or leave it out of the file"));
        }
        readable.push(column.clone());
    }
    if readable.len() > MOST_COLUMNS {
        return Err(Error::usage(format!("it has {} columns; the limit is {MOST_COLUMNS}", readable.len())));
    }
    Ok(readable)
}

fn has_interval(column: &ParquetType) -> bool {
    column.get_basic_info().converted_type() == ConvertedType::INTERVAL
        || column.is_group() && column.get_fields().iter().any(|field| has_interval(field))
}

/// Refuses a geometry that GeoParquet's metadata, or its own type, places in another system than WGS 84.
fn check_reference_system(metadata: &FileMetaData, column: &ParquetType) -> Result<()> {
    let geo = metadata.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "geo");
    let geo: serde_json::Value =
        geo.and_then(|entry| serde_json::from_str(entry.value.as_ref()?).ok()).unwrap_or_default();
    let of_type = match column.get_basic_info().logical_type_ref() {
        Some(LogicalType::Geometry(geometry)) => geometry.crs.as_deref(),
        _ => None,
    };
    let crs = match (&geo["columns"][column.name()]["crs"], of_type) {
        (serde_json::Value::Null, None) => return Ok(()),
        (serde_json::Value::Null, Some(text)) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
        (crs, _) => crs.clone(),
    };
    // A system is given by its name, or as PROJJSON.
    let name = crs.as_str().or(crs["name"].as_str()).unwrap_or("without a name");
    let is_wgs_84 =
        ["WGS 84", "WGS 84 (CRS84)"].contains(&name) || name.ends_with("CRS84") || name.ends_with(":4326");
    if is_wgs_84 { Ok(()) } else { Err(position::not_wgs_84(name)) }
}

fn copy_rows(reader: &impl FileReader, columns: &[TypePtr], out: &mut dyn Write) -> Result<()> {
    let mut line = String::new();
    for row in reader.get_row_iter(None).map_err(damaged)? {
        line.clear();
        values::write_object(&mut line, &row.map_err(damaged)?, columns);
        writeln!(out, "{line}").map_err(input::scratch_is_full)?;
    }
    Ok(())
}
