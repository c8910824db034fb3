//! The types of columns, and how a cell's text becomes a value of one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde_json::value::RawValue;

pub use super::dates::DateOrder;
use super::dates::{date, date_time, is_no_leap_second, local_date_time};
use crate::cypher::Value;
use crate::text;

/// The decimal mark of a number. The other of the two characters may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The type of a property, together with how its cells are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Integer(DecimalMark),
    Float(DecimalMark),
    Boolean,
    Date(DateOrder),
    LocalDateTime(DateOrder),
    DateTime,
    Text,
    LocalTime,
    /// A list, written as a JSON array, or with `;` between its items as in Neo4j's import files.
    List(&'static Type),
}

/// For each property whose stored values all have one type, that type.
pub type StoredTypes = HashMap<String, Type>;

/// The types that a CSV column is tried for, by name, the narrowest first.
pub const TYPES: [(&str, Type); 13] = [
    ("integer", Type::Integer(DecimalMark::Point)),
    ("integer-comma", Type::Integer(DecimalMark::Comma)),
    ("float", Type::Float(DecimalMark::Point)),
    ("float-comma", Type::Float(DecimalMark::Comma)),
    ("boolean", Type::Boolean),
    ("date", Type::Date(DateOrder::Year)),
    ("date-dmy", Type::Date(DateOrder::Day)),
    ("date-mdy", Type::Date(DateOrder::Month)),
    ("localdatetime", Type::LocalDateTime(DateOrder::Year)),
    ("localdatetime-dmy", Type::LocalDateTime(DateOrder::Day)),
    ("localdatetime-mdy", Type::LocalDateTime(DateOrder::Month)),
    ("datetime", Type::DateTime),
    ("text", Type::Text),
];

/// The types that only --type, JSON or PostgreSQL gives.
pub const FURTHER_TYPES: [(&str, Type); 9] = [
    ("localtime", Type::LocalTime),
    ("integer-list", Type::List(&Type::Integer(DecimalMark::Point))),
    ("float-list", Type::List(&Type::Float(DecimalMark::Point))),
    ("boolean-list", Type::List(&Type::Boolean)),
    ("date-list", Type::List(&Type::Date(DateOrder::Year))),
    ("localdatetime-list", Type::List(&Type::LocalDateTime(DateOrder::Year))),
    ("datetime-list", Type::List(&Type::DateTime)),
    ("text-list", Type::List(&Type::Text)),
    ("localtime-list", Type::List(&Type::LocalTime)),
];

fn named() -> impl Iterator<Item = (&'static str, Type)> {
    TYPES.into_iter().chain(FURTHER_TYPES)
}

/// The text of a JSON string, and any other value as it is written.
pub fn unquoted(json: &str) -> Cow<'_, str> {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => plain.into(),
        _ => serde_json::from_str::<String>(json).map_or(json.into(), Cow::Owned),
    }
}

/// The items of a JSON array that Neo4j can store: none is null or nested.
pub fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    items.into_iter().map(|item| Some(item.get()).filter(|item| !item.starts_with(['n', '[', '{']))).collect()
}

impl Type {
    /// The type of a stored value, if a cell can give one like it.
    pub fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Integer(_) => Type::Integer(DecimalMark::Point),
            Value::Float(_) => Type::Float(DecimalMark::Point),
            Value::Boolean(_) => Type::Boolean,
            Value::Date(_) => Type::Date(DateOrder::Year),
            Value::LocalDateTime(_) => Type::LocalDateTime(DateOrder::Year),
            Value::DateTime(_) => Type::DateTime,
            Value::Text(_) => Type::Text,
            Value::LocalTime(_) => Type::LocalTime,
            Value::List(items) => {
                let item = Type::of(items.first()?)?;
                named()
                    .map(|(_, kind)| kind)
                    .find(|kind| matches!(kind, Type::List(inner) if **inner == item))?
            }
            _ => return None,
        })
    }

    /// Whether the two give one type in the database, however they are written.
    pub fn is_stored_like(self, other: Self) -> bool {
        match (self, other) {
            (Type::List(item), Type::List(other_item)) => item.is_stored_like(*other_item),
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }

    /// Reads any spelling, for a column whose type the user gave: `007` is 7, and `yes` is true.
    pub fn read(self, cell: &str) -> Option<Value> {
        match self {
            Type::Integer(mark) => {
                let number = plain_number(cell, mark)?;
                without_zero_fraction(&number).unwrap_or(&number).parse().ok().map(Value::Integer)
            }
            Type::Float(mark) => {
                let number: f64 = plain_number(cell, mark)?.parse().ok()?;
                number.is_finite().then_some(Value::Float(number))
            }
            Type::Boolean => match cell.to_ascii_lowercase().as_str() {
                "true" | "t" | "yes" | "y" | "1" => Some(true.into()),
                "false" | "f" | "no" | "n" | "0" => Some(false.into()),
                _ => None,
            },
            Type::Date(first) => date(cell, first).map(Value::Date),
            Type::LocalDateTime(first) => local_date_time(cell, first).map(Value::LocalDateTime),
            Type::DateTime => date_time(cell).map(Value::DateTime),
            Type::Text => Some(cell.into()),
            Type::LocalTime => cell.parse().ok().filter(is_no_leap_second).map(Value::LocalTime),
            Type::List(kind) if cell.starts_with('[') => {
                items(cell)?.into_iter().map(|item| kind.read(&unquoted(item))).collect()
            }
            Type::List(kind) => cell.split(';').map(|item| kind.read(item.trim())).collect(),
        }
    }

    /// Like `read`, but refuses a cell that may be a code such as `007`, so that no zero, sign or digit is
    /// lost.
    pub fn read_strictly(self, cell: &str) -> Option<Value> {
        let value = self.read(cell)?;
        let unsigned = cell.trim_start_matches(['-', '\u{2212}']);
        let padded = matches!(unsigned.as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', ..]);
        let sound = match value {
            Value::Integer(_) => {
                let decimal_mark = if self == Type::Integer(DecimalMark::Comma) { ',' } else { '.' };
                !padded && !cell.contains(decimal_mark)
            }
            Value::Float(number) => {
                const WHOLE_NUMBERS_END: f64 = (1u64 << 53) as f64;
                let plausible = match unsigned.split_once(['e', 'E']) {
                    // `12E3` is more often an id than twelve thousand.
                    Some((digits, power)) => digits.contains(['.', ',']) || power.starts_with(['+', '-']),
                    None => number.abs() < WHOLE_NUMBERS_END,
                };
                plausible && !padded
            }
            Value::Boolean(_) => cell.len() > "yes".len(),
            _ => true,
        };
        sound.then_some(value)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(named().find(|(_, kind)| kind == self).map_or("", |(name, _)| name))
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let lower = name.to_lowercase();
        let wanted = match lower.as_str() {
            "string" => "text",
            "int" => "integer",
            "bool" => "boolean",
            other => other,
        };
        named().find(|(known, _)| *known == wanted).map(|(_, kind)| kind).ok_or_else(|| {
            format!("`{name}` is not a type; {}", text::suggest(name, named().map(|(known, _)| known)))
        })
    }
}

/// Returns `12` for `12.0`, which is how a data frame writes an integer once its column has had a gap.
pub fn without_zero_fraction(cell: &str) -> Option<&str> {
    let (whole, fraction) = cell.split_once('.')?;
    let digits = whole.strip_prefix('-').unwrap_or(whole);
    // A float keeps 15 digits, and `1.000` may be a thousand.
    let is_whole = (1..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    (is_whole && fraction == "0").then_some(whole)
}

/// A number as Rust parses it: without groups of thousands, and with a decimal point.
fn plain_number(cell: &str, mark: DecimalMark) -> Option<Cow<'_, str>> {
    if cell
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'-' || (byte == b'.' && mark == DecimalMark::Point))
    {
        return Some(cell.into());
    }
    let (decimal, grouping) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let separators = [grouping, '\u{a0}', '\u{202f}'];
    let cell = cell.replace('\u{2212}', "-");
    let (whole, fraction) = cell.split_once(decimal).unwrap_or((&cell, ""));
    let mut groups = whole.trim_start_matches(['-', '+']).split(separators);
    let leading = groups.next()?;
    let may_lead = (1..=3).contains(&leading.len()) && !leading.starts_with('0');
    let grouped = groups.all(|group| may_lead && group.len() == 3) && !fraction.contains(separators);
    grouped.then(|| cell.replace(separators, "").replace(',', ".").into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn cells_are_read_as_their_type_spells_them() {
        for (kind, cell, expected) in [
            ("integer", "007", Some("7")),
            ("integer", "-1,234,567", Some("-1234567")),
            ("integer", "1,5", None),
            ("integer", "1.0", Some("1")),
            ("integer", "1.5", None),
            ("text-list", "a; b", Some("['a', 'b']")),
            ("integer", "9223372036854775808", None),
            ("integer-comma", "1.234", Some("1234")),
            ("float", "1,234.5", Some("1234.5")),
            ("float", "0,123", None),
            ("float", "NaN", None),
            ("float", "1e999", None),
            ("float-comma", "\u{2212}1.234,5", Some("-1234.5")),
            ("float-comma", "1.5", None),
            ("boolean", "Yes", Some("true")),
            ("date", "2024-02-30", None),
            ("date-dmy", "1.2.2024", Some("date('2024-02-01')")),
            ("date-mdy", "01/02/2024", Some("date('2024-01-02')")),
            ("date-mdy", "01/02/24", None),
            ("localdatetime", "2024-01-02 03:04", Some("localdatetime('2024-01-02T03:04:00')")),
            ("localdatetime", "2024-01-02T03:04:05Z", None),
            ("localdatetime-mdy", "1/2/2024 3:04 PM", Some("localdatetime('2024-01-02T15:04:00')")),
            ("datetime", "2024-01-02 03:04:05+01", Some("datetime('2024-01-02T03:04:05+01:00')")),
            ("datetime", "2016-12-31T23:59:60Z", None),
        ] {
            let value = kind.parse::<Type>().unwrap().read(cell).map(|value| value.to_string());
            assert_eq!(value.as_deref(), expected, "{cell} as {kind}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_strict_whole_number_keeps_every_digit(cell in "[+]?[0-9]{1,22}") {
            for kind in [Type::Integer(DecimalMark::Point), Type::Float(DecimalMark::Point)] {
                match kind.read_strictly(&cell) {
                    Some(Value::Float(number)) => prop_assert_eq!(&format!("{number:.0}"), &cell),
                    Some(value) => prop_assert_eq!(&value.to_string(), &cell),
                    None => prop_assert!(cell.starts_with(['0', '+']) || cell.len() > 15),
                }
            }
        }

        #[test]
        fn a_float_reads_back_with_either_mark(number in proptest::num::f64::NORMAL) {
            let written = format!("{number:?}");
            prop_assert_eq!(Type::Float(DecimalMark::Point).read(&written), Some(number.into()));
            prop_assert_eq!(Type::Float(DecimalMark::Comma).read(&written.replace('.', ",")), Some(number.into()));
        }
    }
}
