//! What a Parquet file declares about its columns: their types, the units of durations, and reference systems.

use base64::prelude::*;
use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::{Type as ParquetType, TypePtr};
use polars_arrow_format::ipc as arrow;
use polars_arrow_format::ipc::planus::ReadAsRoot;

use crate::error::{Error, Result};
use crate::formats::table::Column;
use crate::formats::values::types::{DATE, FLOAT, INTEGER, LOCAL_DATE_TIME, Type};
use crate::text::shown;

pub fn columns(metadata: &ParquetMetaData) -> Result<Vec<Column>> {
    let about = metadata.file_metadata();
    let entry =
        |key: &str| about.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref();
    let geo: serde_json::Value =
        entry("geo").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let durations = entry("ARROW:schema").and_then(durations).unwrap_or_default();
    let column = |(index, field): (usize, &TypePtr)| {
        if has_interval(field) {
            return Err(Error::usage(format!(
                "the column {} is an interval, which cannot be read",
                shown(field.name())
            ))
            .hint("write it as a number of seconds, or leave it out of the file"));
        }
        let system = match (&geo["columns"][field.name()]["crs"], field.get_basic_info().logical_type_ref()) {
            (serde_json::Value::Null, Some(LogicalType::Geometry(geometry))) => geometry.crs.clone(),
            (serde_json::Value::Null, _) => None,
            (crs, _) => Some(crs.as_str().map_or_else(|| crs.to_string(), String::from)),
        };
        let declared = match durations.get(index) {
            Some(Some(duration)) => Some(*duration),
            _ if exceeds_an_integer(metadata, field) => Some(Type::Text),
            _ => declared(field),
        };
        let is_decimal = field.get_basic_info().converted_type() == ConvertedType::DECIMAL;
        Ok(Column { name: field.name().into(), declared, is_decimal, system })
    };
    about.schema().get_fields().iter().enumerate().map(column).collect()
}

/// The type that a column declares. That of a struct or a decimal follows from its values.
fn declared(column: &ParquetType) -> Option<Type> {
    let info = column.get_basic_info();
    if column.is_group() {
        let item = Some(item_type(column))
            .filter(|item| info.converted_type() == ConvertedType::LIST && !item.is_group());
        return declared(item?)?.list();
    }
    Some(match (info.converted_type(), info.logical_type_ref(), column.get_physical_type()) {
        (ConvertedType::DECIMAL, ..) | (_, Some(LogicalType::Unknown), _) => return None,
        (ConvertedType::DATE, ..) => DATE,
        (ConvertedType::TIME_MILLIS | ConvertedType::TIME_MICROS, ..)
        | (_, Some(LogicalType::Time(_)), _) => Type::LocalTime,
        (_, Some(LogicalType::Timestamp(_)), _) if !is_in_utc(column) => LOCAL_DATE_TIME,
        (ConvertedType::TIMESTAMP_MILLIS | ConvertedType::TIMESTAMP_MICROS, ..)
        | (_, Some(LogicalType::Timestamp(_)), _)
        | (.., Physical::INT96) => Type::DateTime,
        (_, Some(LogicalType::Float16), _) | (.., Physical::FLOAT | Physical::DOUBLE) => FLOAT,
        (.., Physical::BOOLEAN) => Type::Boolean,
        (.., Physical::INT32 | Physical::INT64) => INTEGER,
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Type::Text,
    })
}

/// For each column, its type if it is a duration. Parquet has only their counts, and Arrow's own schema has the units.
fn durations(arrow_schema: &str) -> Option<Vec<Option<Type>>> {
    let bytes = BASE64_STANDARD.decode(arrow_schema).ok()?;
    // The message follows a marker and its length.
    let message = arrow::MessageRef::read_as_root(bytes.get(8..)?).ok()?;
    let arrow::MessageHeaderRef::Schema(schema) = message.header().ok()?? else { return None };
    let of_field = |field: arrow::FieldRef| {
        let arrow::TypeRef::Duration(duration) = field.type_().ok()?? else { return None };
        Some(Type::Duration(match duration.unit().ok()? {
            arrow::TimeUnit::Second => 1,
            arrow::TimeUnit::Millisecond => 1_000,
            arrow::TimeUnit::Microsecond => 1_000_000,
            arrow::TimeUnit::Nanosecond => 1_000_000_000,
        }))
    };
    Some(schema.fields().ok()??.iter().map(|field| of_field(field.ok()?)).collect())
}

/// Whether the statistics show an unsigned number that Neo4j's integers cannot hold, as half of all hashes are.
fn exceeds_an_integer(metadata: &ParquetMetaData, column: &ParquetType) -> bool {
    let mut chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
    column.get_basic_info().converted_type() == ConvertedType::UINT_64
        && chunks.any(|chunk| {
            chunk.column_path().parts() == [column.name()]
                && matches!(chunk.statistics(), Some(Statistics::Int64(seen)) if seen.max_opt().is_some_and(|max| *max < 0))
        })
}

fn has_interval(column: &ParquetType) -> bool {
    column.get_basic_info().converted_type() == ConvertedType::INTERVAL
        || children(column).iter().any(|field| has_interval(field))
}

/// Whether a timestamp is an instant. Only a logical type can say that it is a local time.
pub fn is_in_utc(column: &ParquetType) -> bool {
    match column.get_basic_info().logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => timestamp.is_adjusted_to_u_t_c,
        _ => true,
    }
}

pub fn children(column: &ParquetType) -> &[TypePtr] {
    if column.is_group() { column.get_fields() } else { &[] }
}

/// A list wraps its items in a repeated group, which in older files may be the item itself.
pub fn item_type(list: &ParquetType) -> &ParquetType {
    match children(list) {
        [repeated] => match children(repeated) {
            [item] => item,
            _ => repeated,
        },
        _ => list,
    }
}
