//! Parquet's values as cells.

use std::borrow::Cow;

use chrono::{DateTime, NaiveDate, NaiveTime};
use itertools::Itertools;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::record::Field;
use parquet::schema::types::Type as ParquetType;

use super::schema::{children, is_in_utc, item_type};
use crate::cypher::Value;
use crate::formats::cell::Cell;
use crate::text::hexadecimal;

const NANOSECONDS: i64 = 1_000_000_000;

pub fn cell<'a>(value: &'a Field, column: &ParquetType) -> Cell<'a> {
    let timestamp = |count: i64, per_second: i64| {
        let nanoseconds = count.rem_euclid(per_second) * (NANOSECONDS / per_second);
        let time = DateTime::from_timestamp(count.div_euclid(per_second), nanoseconds as u32)?;
        Some(if is_in_utc(column) {
            Value::DateTime(time.into())
        } else {
            Value::LocalDateTime(time.naive_utc())
        })
    };
    let time_of_day = |count: i64, per_second: i64| {
        let nanoseconds = count % per_second * (NANOSECONDS / per_second);
        let seconds = (count / per_second).try_into().ok()?;
        NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanoseconds.try_into().ok()?)
            .map(Value::LocalTime)
    };
    let typed = match (value, column.get_basic_info().logical_type_ref()) {
        (Field::Null, _) => return Cell::Empty,
        (Field::Str(text), _) => return Cell::Text(text.into()),
        (Field::Bytes(bytes), Some(LogicalType::Uuid)) => return Cell::Text(uuid(bytes.data()).into()),
        (Field::Bytes(bytes), _) => return Cell::Text(text_or_hexadecimal(bytes.data())),
        (Field::Double(number), _) => return float(*number),
        (Field::Float(number), _) => return short_float(*number),
        (Field::Float16(number), _) => return short_float(number.to_f32()),
        (Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_), _) => {
            return Cell::Json(nested(value, column).into());
        }
        (Field::Bool(value), _) => Some((*value).into()),
        (Field::Date(days), _) => NaiveDate::from_epoch_days(*days).map(Value::Date),
        (Field::TimestampMillis(count), _) => timestamp(*count, 1_000),
        (Field::TimestampMicros(count), _) => timestamp(*count, 1_000_000),
        (Field::Long(count), Some(LogicalType::Timestamp(kind))) => timestamp(*count, per_second(&kind.unit)),
        (Field::TimeMillis(count), _) => time_of_day(i64::from(*count), 1_000),
        (Field::TimeMicros(count), _) => time_of_day(*count, 1_000_000),
        (Field::Long(count), Some(LogicalType::Time(kind))) => time_of_day(*count, per_second(&kind.unit)),
        (Field::Long(number), _) => Some(Value::Integer(*number)),
        (Field::Int(number), _) => Some(Value::Integer((*number).into())),
        // A decimal without a scale is displayed with a point at its end.
        (number, _) => return Cell::Number(number.to_string().trim_end_matches('.').to_owned().into()),
    };
    // This text fits no type, which makes its row a reject.
    typed.map_or(Cell::Text("out of range".into()), Cell::Typed)
}

/// NaN is how a data frame marks a missing float.
fn float(number: f64) -> Cell<'static> {
    if number.is_nan() { Cell::Empty } else { Cell::Typed(number.into()) }
}

/// A float of 32 bits stands for its shortest digits: 0.1, and not 0.10000000149.
fn short_float(number: f32) -> Cell<'static> {
    if number.is_finite() {
        Cell::Number(serde_json::to_string(&number).unwrap_or_default().into())
    } else {
        float(number.into())
    }
}

/// A struct, a list or a map as JSON.
fn nested(value: &Field, column: &ParquetType) -> String {
    let json = |value: &Field, column: &ParquetType| cell(value, column).to_json().into_owned();
    let member = |name: &str, json: String| format!("{}:{json}", serde_json::Value::from(name));
    match value {
        Field::Group(row) => {
            let members = row.get_column_iter().zip(children(column));
            format!(
                "{{{}}}",
                members.map(|((name, value), column)| member(name, json(value, column))).join(",")
            )
        }
        Field::MapInternal(map) => {
            let of_values = children(item_type(column)).last().map_or(column, |last| last);
            let mut members = map
                .entries()
                .iter()
                .map(|(key, value)| member(&cell(key, column).plain(), json(value, of_values)));
            format!("{{{}}}", members.join(","))
        }
        Field::ListInternal(list) => {
            format!("[{}]", list.elements().iter().map(|item| json(item, item_type(column))).join(","))
        }
        other => json(other, column),
    }
}

fn per_second(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => NANOSECONDS,
    }
}

fn uuid(bytes: &[u8]) -> String {
    let groups =
        [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hexadecimal(bytes.get(group).unwrap_or_default()));
    groups.join("-")
}

/// Some writers, such as Impala, do not mark their text as text.
fn text_or_hexadecimal(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(|c: char| c.is_control() && !c.is_whitespace()) => text.into(),
        _ => hexadecimal(bytes).into(),
    }
}
