//! The types of columns, and how a cell becomes a value of one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde_json::value::RawValue;

pub use super::dates::DateOrder;
use super::dates::{self, date, is_no_leap_second, local_date_time};
use crate::cypher::Value;
use crate::formats::cell::Cell;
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
    /// A time of day with an offset.
    Time,
    /// A duration in ISO 8601, or as a count, of which this many make a second.
    Duration(u32),
    /// A list, written as a JSON array, or with `;` between its items as in Neo4j's import files.
    List(&'static Type),
}

/// For each property whose stored values all have one type, that type.
pub type StoredTypes = HashMap<String, Type>;

pub const INTEGER: Type = Type::Integer(DecimalMark::Point);
pub const FLOAT: Type = Type::Float(DecimalMark::Point);
pub const DATE: Type = Type::Date(DateOrder::Year);
pub const LOCAL_DATE_TIME: Type = Type::LocalDateTime(DateOrder::Year);

/// All types by name, the narrowest first.
pub const TYPES: [(&str, Type); 27] = [
    ("integer", INTEGER),
    ("integer-comma", Type::Integer(DecimalMark::Comma)),
    ("float", FLOAT),
    ("float-comma", Type::Float(DecimalMark::Comma)),
    ("boolean", Type::Boolean),
    ("date", DATE),
    ("date-dmy", Type::Date(DateOrder::Day)),
    ("date-mdy", Type::Date(DateOrder::Month)),
    ("localdatetime", LOCAL_DATE_TIME),
    ("localdatetime-dmy", Type::LocalDateTime(DateOrder::Day)),
    ("localdatetime-mdy", Type::LocalDateTime(DateOrder::Month)),
    ("datetime", Type::DateTime),
    ("localtime", Type::LocalTime),
    ("time", Type::Time),
    ("duration", Type::Duration(1)),
    ("duration-ms", Type::Duration(1_000)),
    ("duration-us", Type::Duration(1_000_000)),
    ("duration-ns", Type::Duration(1_000_000_000)),
    ("integer-list", Type::List(&INTEGER)),
    ("float-list", Type::List(&FLOAT)),
    ("boolean-list", Type::List(&Type::Boolean)),
    ("date-list", Type::List(&DATE)),
    ("localdatetime-list", Type::List(&LOCAL_DATE_TIME)),
    ("datetime-list", Type::List(&Type::DateTime)),
    ("text-list", Type::List(&Type::Text)),
    ("localtime-list", Type::List(&Type::LocalTime)),
    ("text", Type::Text),
];

fn named() -> impl Iterator<Item = (&'static str, Type)> {
    TYPES.into_iter()
}

/// The items of a JSON array that Neo4j can store: none is null or nested.
fn items(json: &str) -> Option<Vec<&str>> {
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
            Value::List(items) => Type::of(items.first()?)?.list()?,
            Value::Opaque(opaque) => match opaque.fields.first()?.plain().as_str() {
                "zoned" => Type::DateTime,
                "time" => Type::Time,
                "duration" => Type::Duration(1),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The type of a list of such items, if there is one.
    pub fn list(self) -> Option<Self> {
        named().map(|(_, kind)| kind).find(|kind| matches!(kind, Type::List(item) if **item == self))
    }

    /// Whether the two give one type in the database, however they are written.
    pub fn is_stored_like(self, other: Self) -> bool {
        match (self, other) {
            (Type::List(item), Type::List(other_item)) => item.is_stored_like(*other_item),
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }

    /// The value of a cell that is not empty, in a column of this type.
    pub fn value(self, cell: &Cell) -> Option<Value> {
        match (self, cell) {
            (_, Cell::Typed(value)) if Type::of(value).is_some_and(|own| own.is_stored_like(self)) => {
                Some(value.clone())
            }
            // A format's own numbers have a decimal point, whatever mark the column's text has.
            (Type::Float(_), Cell::Number(_) | Cell::Typed(_)) => cell.plain().parse().ok().map(Value::Float),
            (Type::Integer(_), Cell::Number(_) | Cell::Typed(_)) => INTEGER.read(&cell.plain()),
            (Type::LocalDateTime(_), Cell::Typed(_)) => LOCAL_DATE_TIME.read(&cell.plain()),
            _ => self.read(&cell.plain()),
        }
    }

    /// Whether a column whose type nobody has given may have this type, as far as `cell` shows. A float must keep every
    /// digit of a whole number, and of a number that `is_decimal`.
    pub fn fits(self, cell: &Cell, is_decimal: bool) -> bool {
        match (self, cell) {
            (Type::List(&item), Cell::Json(json)) => items(json).is_some_and(|items| {
                items.into_iter().map(Cell::of_json).all(|cell| match (item, &cell) {
                    (Type::Integer(_) | Type::Float(_) | Type::Boolean, Cell::Text(_)) => false,
                    (_, Cell::Text(text)) => item.read_strictly(text).is_some(),
                    _ => item.fits(&cell, is_decimal),
                })
            }),
            (Type::Integer(_), Cell::Number(digits)) => digits.parse::<i64>().is_ok(),
            (Type::Float(_), Cell::Number(digits)) => digits.parse::<f64>().is_ok_and(|number| {
                let written = if digits.contains('.') {
                    digits.trim_end_matches('0').trim_end_matches('.')
                } else {
                    digits
                };
                // Another program's float has been rounded already.
                !is_decimal && digits.contains(['.', 'e', 'E']) || number.to_string() == written
            }),
            (Type::Float(_), Cell::Typed(Value::Integer(number))) => number.unsigned_abs() < 1 << 53,
            (Type::LocalDateTime(_), Cell::Typed(Value::Date(_))) => true,
            (_, Cell::Typed(value)) => Type::of(value).is_some_and(|own| own.is_stored_like(self)),
            // Text is not tried for these, since `8:30` and `P1D` are as often codes.
            (Type::LocalTime | Type::Time | Type::Duration(_) | Type::List(_), _) => false,
            (_, Cell::Untyped(_) | Cell::Text(_)) => self.read_strictly(&cell.plain()).is_some(),
            _ => false,
        }
    }

    /// Reads any spelling, for a column whose type is settled: `007` is 7, and `yes` is true.
    pub fn read(self, cell: &str) -> Option<Value> {
        match self {
            Type::Integer(mark) => {
                let number = plain_number(cell, mark)?;
                without_zero_fraction(&number).unwrap_or(&number).parse().ok().map(Value::Integer)
            }
            Type::Float(mark) => {
                let number: f64 = plain_number(cell, mark)?.parse().ok()?;
                (number.is_finite() || is_infinity(cell)).then_some(Value::Float(number))
            }
            Type::Boolean => match cell.to_ascii_lowercase().as_str() {
                "true" | "t" | "yes" | "y" | "1" => Some(true.into()),
                "false" | "f" | "no" | "n" | "0" => Some(false.into()),
                _ => None,
            },
            Type::Date(first) => date(cell, first).or_else(|| dates::whole_day(cell)).map(Value::Date),
            Type::LocalDateTime(first) => {
                local_date_time(cell, first).or_else(|| dates::day_number(cell)).map(Value::LocalDateTime)
            }
            Type::DateTime => dates::date_time(cell).map(Value::DateTime).or_else(|| dates::in_a_zone(cell)),
            Type::Time => dates::time(cell),
            Type::Duration(per_second) => dates::read_duration(cell, per_second),
            Type::Text => Some(cell.into()),
            Type::LocalTime => cell.parse().ok().filter(is_no_leap_second).map(Value::LocalTime),
            Type::List(kind) if cell.starts_with('[') => {
                items(cell)?.into_iter().map(|item| kind.value(&Cell::of_json(item))).collect()
            }
            Type::List(kind) => cell.split(';').map(|item| kind.read(item.trim())).collect(),
        }
    }

    /// Like `read`, but refuses a cell that may be a code such as `007`, so that no zero, sign or digit is
    /// lost.
    pub fn read_strictly(self, cell: &str) -> Option<Value> {
        let value = match self {
            // A bare number is a day only where the user says so.
            Type::Date(first) => Value::Date(date(cell, first)?),
            Type::LocalDateTime(first) => Value::LocalDateTime(local_date_time(cell, first)?),
            _ => self.read(cell)?,
        };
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
                    None => number.abs() < WHOLE_NUMBERS_END || is_infinity(cell),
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

/// Whether the cell is infinity, as data frames and databases write it.
pub fn is_infinity(cell: &str) -> bool {
    ["inf", "Inf", "Infinity"].contains(&cell.strip_prefix('-').unwrap_or(cell))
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
            ("float", "-inf", Some("-Infinity")),
            ("date", "2024-02-30", None),
            ("date", "46095", Some("date('2026-03-14')")),
            ("date", "20260314", Some("date('2026-03-14')")),
            ("date", "2026", None),
            ("date", "46095.5", None),
            ("localdatetime", "46095.4375", Some("localdatetime('2026-03-14T10:30:00')")),
            (
                "datetime",
                "2026-03-14T10:30[Europe/Stockholm]",
                Some("datetime('2026-03-14T10:30:00[Europe/Stockholm]')"),
            ),
            ("datetime", "2026-03-14T10:30[Europe/Atlantis]", None),
            ("time", "08:30+02:00", Some("time('08:30:00+02:00')")),
            ("duration", "PT15M", Some("duration({months: 0, days: 0, nanoseconds: 900000000000})")),
            ("duration-ms", "-1500", Some("duration({months: 0, days: 0, nanoseconds: -1500000000})")),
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
