//! Parquet's values as JSON, and its types as gdsrun's.

use std::fmt::Write;

use chrono::{DateTime, NaiveDate, NaiveTime};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::record::{Field, Row};
use parquet::schema::types::{Type as ParquetType, TypePtr};

use crate::ingest::load::source::json_types::{
    DATE, FLOAT, INTEGER, JsonColumn, LOCAL_DATE_TIME, TypingRule,
};
use crate::ingest::load::types::Type;
use crate::text::hexadecimal;

const NANOSECONDS: i64 = 1_000_000_000;

/// The type that a column declares. That of a list, a struct or a decimal follows from its values.
pub fn column_type(column: &ParquetType) -> JsonColumn {
    if column.is_group() {
        return JsonColumn::default();
    }
    let info = column.get_basic_info();
    let kind = match (info.converted_type(), info.logical_type_ref(), column.get_physical_type()) {
        (ConvertedType::DECIMAL, ..) => return JsonColumn::new(TypingRule::Decimal, vec![INTEGER, FLOAT]),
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
    };
    JsonColumn::new(TypingRule::Declared, vec![kind])
}

/// Whether a timestamp is an instant. Only a logical type can say that it is a local time.
fn is_in_utc(column: &ParquetType) -> bool {
    match column.get_basic_info().logical_type_ref() {
        Some(LogicalType::Timestamp(timestamp)) => timestamp.is_adjusted_to_u_t_c,
        _ => true,
    }
}

/// Appends a row, or a nested struct, to `json` as an object.
pub fn write_object(json: &mut String, row: &Row, columns: &[TypePtr]) {
    let members = row.get_column_iter().zip(columns);
    write_all(json, ['{', '}'], members, |json, ((name, value), column)| {
        write_text(json, name);
        json.push(':');
        write_value(json, value, column);
    });
}

fn write_all<T>(
    json: &mut String,
    [open, close]: [char; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut String, T),
) {
    json.push(open);
    for (place, item) in items.enumerate() {
        if place > 0 {
            json.push(',');
        }
        write(json, item);
    }
    json.push(close);
}

fn write_text(json: &mut String, text: &str) {
    let _ = write!(json, "{}", serde_json::Value::from(text));
}

fn write_value(json: &mut String, value: &Field, column: &ParquetType) {
    match value {
        Field::Group(row) => write_object(json, row, children(column)),
        Field::ListInternal(list) => {
            write_all(json, ['[', ']'], list.elements().iter(), |json, item| {
                write_value(json, item, item_type(column))
            });
        }
        Field::MapInternal(map) => write_all(json, ['{', '}'], map.entries().iter(), |json, (key, value)| {
            write_text(json, &as_text(key, column).unwrap_or_else(|| key.to_string()));
            json.push(':');
            write_value(json, value, children(item_type(column)).last().map_or(column, |last| last));
        }),
        _ => match as_text(value, column) {
            Some(text) => write_text(json, &text),
            None => json.push_str(&as_literal(value)),
        },
    }
}

fn children(column: &ParquetType) -> &[TypePtr] {
    if column.is_group() { column.get_fields() } else { &[] }
}

/// A list wraps its items in a repeated group, which in older files may be the item itself.
fn item_type(list: &ParquetType) -> &ParquetType {
    match children(list) {
        [repeated] => match children(repeated) {
            [item] => item,
            _ => repeated,
        },
        _ => list,
    }
}

/// The text of a value that JSON can hold only as a string, or `None` for any other value.
fn as_text(value: &Field, column: &ParquetType) -> Option<String> {
    let logical = column.get_basic_info().logical_type_ref();
    let timestamp = |count: i64, per_second: i64| {
        let nanoseconds = count.rem_euclid(per_second) * (NANOSECONDS / per_second);
        let time = DateTime::from_timestamp(count.div_euclid(per_second), nanoseconds as u32)?;
        Some(time.format(if is_in_utc(column) { "%FT%T%.fZ" } else { "%FT%T%.f" }).to_string())
    };
    let time_of_day = |count: i64, per_second: i64| {
        let nanoseconds = count % per_second * (NANOSECONDS / per_second);
        let time =
            NaiveTime::from_num_seconds_from_midnight_opt((count / per_second) as u32, nanoseconds as u32)?;
        Some(time.to_string())
    };
    let converted = match (value, logical) {
        (Field::Str(text), _) => Some(text.clone()),
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) => Some(uuid(bytes.data())),
        (Field::Bytes(bytes), _) => Some(text_or_hexadecimal(bytes.data())),
        (Field::Date(days), _) => NaiveDate::from_epoch_days(*days).map(|date| date.to_string()),
        (Field::TimestampMillis(count), _) => timestamp(*count, 1_000),
        (Field::TimestampMicros(count), _) => timestamp(*count, 1_000_000),
        (Field::Long(count), Some(LogicalType::Timestamp(kind))) => timestamp(*count, per_second(&kind.unit)),
        (Field::TimeMillis(count), _) => time_of_day(i64::from(*count), 1_000),
        (Field::TimeMicros(count), _) => time_of_day(*count, 1_000_000),
        (Field::Long(count), Some(LogicalType::Time(kind))) => time_of_day(*count, per_second(&kind.unit)),
        _ => return None,
    };
    // This text fits no type, which makes its row a reject.
    Some(converted.unwrap_or_else(|| "out of range".into()))
}

fn per_second(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => NANOSECONDS,
    }
}

/// The JSON of a null, a boolean or a number. NaN is how a data frame marks a missing float, so it becomes
/// null.
fn as_literal(value: &Field) -> String {
    let float = |number: f64, shortest: serde_json::Result<String>| {
        if number.is_infinite() { format!("\"{number}\"") } else { shortest.unwrap_or_default() }
    };
    match value {
        Field::Float16(number) => float(number.to_f64(), serde_json::to_string(&number.to_f32())),
        Field::Float(number) => float(f64::from(*number), serde_json::to_string(number)),
        Field::Double(number) => float(*number, serde_json::to_string(number)),
        // A decimal without a scale is displayed with a point at its end.
        other => other.to_string().trim_end_matches('.').into(),
    }
}

fn uuid(bytes: &[u8]) -> String {
    let groups =
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hexadecimal(bytes.get(group).unwrap_or_default()));
    groups.join("-")
}

/// Some writers, such as Impala, do not mark their text as text.
fn text_or_hexadecimal(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(|c: char| c.is_control() && !c.is_whitespace()) => text.into(),
        _ => hexadecimal(bytes),
    }
}
