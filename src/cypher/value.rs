//! The values that Cypher takes as parameters and returns in rows, independent of the driver's types.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::Arc;

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};
use serde::{Serialize, Serializer};

use super::lexer;

/// Values by name: a query's parameters, or the entries of a map.
pub type Parameters = BTreeMap<String, Value>;

/// A Cypher value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    List(Vec<Value>),
    Map(Parameters),
    Date(NaiveDate),
    LocalTime(NaiveTime),
    LocalDateTime(NaiveDateTime),
    DateTime(DateTime<FixedOffset>),
    /// A WGS 84 point.
    Point {
        latitude: f64,
        longitude: f64,
    },
    Bytes(Vec<u8>),
    /// Anything else that a server sends. It can be compared, described and sent back unchanged.
    Opaque(Arc<Opaque>),
}

/// A value that only `db` can turn into the driver's form.
#[derive(Debug)]
pub struct Opaque {
    /// The text by which the value is printed and compared.
    pub description: String,
    /// The value's type and its numbers, from which `db` can build it again. There are none for a node, a
    /// relationship, a path, or a date that is over 262,000 years away.
    pub fields: Vec<Value>,
    /// The driver's value, if this one came from a server.
    pub original: Option<Box<dyn std::any::Any + Send + Sync>>,
}

impl PartialEq for Opaque {
    fn eq(&self, other: &Self) -> bool {
        self.description == other.description
    }
}

impl Value {
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Value::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }

    /// The items of a list. Any other value has none.
    pub fn into_items(self) -> Vec<Value> {
        if let Value::List(items) = self { items } else { Vec::new() }
    }

    /// The entries of a map that are not null. Any other value has none.
    pub fn into_entries(self) -> Parameters {
        let Value::Map(mut entries) = self else { return Parameters::new() };
        entries.retain(|_, value| *value != Value::Null);
        entries
    }

    /// Returns an integer or a float as `f64`, and `None` for any other value.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Returns the name of the value's type in Cypher, if it is a single value that a property can hold.
    pub fn cypher_type(&self) -> Option<&'static str> {
        Some(match self {
            Value::Boolean(_) => "BOOLEAN",
            Value::Integer(_) => "INTEGER",
            Value::Float(_) => "FLOAT",
            Value::Text(_) => "STRING",
            Value::Date(_) => "DATE",
            Value::LocalTime(_) => "LOCAL TIME",
            Value::LocalDateTime(_) => "LOCAL DATETIME",
            Value::DateTime(_) => "ZONED DATETIME",
            Value::Point { .. } => "POINT",
            Value::Null | Value::List(_) | Value::Map(_) | Value::Bytes(_) | Value::Opaque(_) => return None,
        })
    }

    /// Compares values as Cypher orders keys: text, then numbers, then null. Values of any other type come
    /// first, and count as equal to each other.
    pub fn order(&self, other: &Self) -> Ordering {
        let rank = |value: &Self| match value {
            Value::Text(_) => 1,
            Value::Integer(_) | Value::Float(_) => 2,
            Value::Null => 3,
            _ => 0,
        };
        match (self, other) {
            (Value::Text(one), Value::Text(other)) => one.cmp(other),
            (Value::Integer(one), Value::Integer(other)) => one.cmp(other),
            _ => match self.as_number().zip(other.as_number()) {
                Some((one, other)) => one.total_cmp(&other),
                None => rank(self).cmp(&rank(other)),
            },
        }
    }

    /// Returns text without quotes, and any other value as its Cypher literal.
    pub fn plain(&self) -> String {
        match self {
            Value::Text(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

/// Writes the value as a Cypher literal, which can be pasted into cypher-shell or Neo4j Browser.
impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => f.write_str("null"),
            Value::Boolean(value) => write!(f, "{value}"),
            Value::Integer(number) => write!(f, "{number}"),
            Value::Float(number) if number.is_infinite() => {
                f.write_str(if *number > 0.0 { "Infinity" } else { "-Infinity" })
            }
            Value::Float(number) => f.write_str(&float_text(*number)),
            Value::Text(text) => f.write_str(&lexer::string(text)),
            Value::List(items) => {
                write!(f, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) => {
                let entries: Vec<_> =
                    entries.iter().map(|(key, value)| format!("{}: {value}", lexer::name(key))).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
            Value::Date(date) => write!(f, "date('{date}')"),
            Value::LocalTime(time) => write!(f, "localtime('{time}')"),
            Value::LocalDateTime(time) => write!(f, "localdatetime('{}T{}')", time.date(), time.time()),
            Value::DateTime(time) => write!(f, "datetime('{}')", time.to_rfc3339()),
            Value::Point { latitude, longitude } => {
                let latitude = float_text(*latitude);
                let longitude = float_text(*longitude);
                write!(f, "point({{latitude: {latitude}, longitude: {longitude}}})")
            }
            // Cypher has no literal for bytes, so this only looks like one.
            Value::Bytes(bytes) => write!(f, "bytes('{}')", crate::text::hexadecimal(bytes)),
            Value::Opaque(opaque) => f.write_str(&opaque.description),
        }
    }
}

/// Writes a float with the fewest digits that identify it, and so that Cypher does not read it as an integer:
/// `1.0`, `0.25`, `1e16`, `1e-5`. This text ends up in stored ids, so it must never change.
pub(super) fn float_text(number: f64) -> String {
    let magnitude = number.abs();
    if !number.is_finite() {
        number.to_string()
    } else if magnitude != 0.0 && !(1e-4..1e16).contains(&magnitude) {
        format!("{number:e}")
    } else if number.fract() == 0.0 {
        format!("{number}.0")
    } else {
        number.to_string()
    }
}

/// Dates and times become ISO 8601 text.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Value::Null => out.serialize_none(),
            Value::Boolean(value) => value.serialize(out),
            Value::Integer(number) => number.serialize(out),
            Value::Float(number) => number.serialize(out),
            Value::Text(text) => text.serialize(out),
            Value::List(items) => items.serialize(out),
            Value::Map(entries) => entries.serialize(out),
            Value::Date(date) => date.serialize(out),
            Value::LocalTime(time) => time.serialize(out),
            Value::LocalDateTime(time) => time.serialize(out),
            Value::DateTime(time) => time.serialize(out),
            Value::Point { latitude, longitude } => {
                out.collect_map([("latitude", latitude), ("longitude", longitude)])
            }
            Value::Bytes(_) | Value::Opaque(_) => out.collect_str(self),
        }
    }
}

macro_rules! convert {
    ($($source:ty => $make:expr),* $(,)?) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                $make(source)
            }
        }
    )*};
}

convert! {
    bool => Value::Boolean,
    i64 => Value::Integer,
    u32 => |number| Value::Integer(i64::from(number)),
    u64 => |number| Value::Integer(i64::try_from(number).unwrap_or(i64::MAX)),
    usize => |number| Value::from(number as u64),
    f64 => Value::Float,
    String => Value::Text,
    &str => |text: &str| Value::Text(text.to_owned()),
    &String => |text: &String| Value::Text(text.clone()),
    &Value => Value::clone,
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Value::List(items.into_iter().map(Into::into).collect())
    }
}

impl From<&toml::Value> for Value {
    fn from(value: &toml::Value) -> Self {
        match value {
            toml::Value::String(text) => text.into(),
            toml::Value::Integer(number) => (*number).into(),
            toml::Value::Float(number) => (*number).into(),
            toml::Value::Boolean(value) => (*value).into(),
            toml::Value::Array(items) => items.iter().collect(),
            toml::Value::Table(entries) => {
                Value::map(entries.iter().map(|(key, value)| (key.as_str(), value.into())))
            }
            toml::Value::Datetime(time) => {
                // TOML may leave out the seconds, which chrono needs.
                let mut time = *time;
                if let Some(clock) = &mut time.time {
                    clock.second.get_or_insert(0);
                }
                let text = time.to_string();
                (text.parse().map(Value::DateTime))
                    .or_else(|_| text.parse().map(Value::LocalDateTime))
                    .or_else(|_| text.parse().map(Value::Date))
                    .or_else(|_| text.parse().map(Value::LocalTime))
                    .unwrap_or(Value::Text(text))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_of_floats_is_fixed_since_it_is_stored() {
        for (number, expected) in [
            (0.0, "0.0"),
            (-0.0, "-0.0"),
            (1.0, "1.0"),
            (-2.5, "-2.5"),
            (0.1 + 0.2, "0.30000000000000004"),
            (1e-4, "0.0001"),
            (9.9e-5, "9.9e-5"),
            (1e-5, "1e-5"),
            (9_999_999_999_999_998.0, "9999999999999998.0"),
            (1e16, "1e16"),
            (-1.5e300, "-1.5e300"),
            (f64::NAN, "NaN"),
            (f64::INFINITY, "inf"),
            (f64::NEG_INFINITY, "-inf"),
        ] {
            assert_eq!(float_text(number), expected);
        }
    }

    #[test]
    fn the_text_of_points_and_local_times_is_fixed_since_it_is_stored() {
        let point = Value::Point { latitude: 52.0, longitude: 1e-5 };
        assert_eq!(point.to_string(), "point({latitude: 52.0, longitude: 1e-5})");
        let time = Value::LocalDateTime("2026-01-02T03:04:05.25".parse().unwrap());
        assert_eq!(time.to_string(), "localdatetime('2026-01-02T03:04:05.250')");
    }

    #[test]
    fn toml_values_keep_their_types_as_literals() {
        let table: toml::Value = toml::from_str(
            "a = [1, 1.0, 'it\"s']\n'b c' = 2026-01-02\nd = 2026-01-02T03:04:05+01:00\ne = 2026-01-02T03:04\nf = 03:04:05",
        )
        .unwrap();
        assert_eq!(
            Value::from(&table).to_string(),
            "{a: [1, 1.0, 'it\"s'], `b c`: date('2026-01-02'), d: datetime('2026-01-02T03:04:05+01:00'), \
             e: localdatetime('2026-01-02T03:04:00'), f: localtime('03:04:05')}"
        );
    }
}
