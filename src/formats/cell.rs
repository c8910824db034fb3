//! One cell of a row, with as much of a type as its format gives it.

use std::borrow::Cow;

use crate::cypher::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cell<'a> {
    #[default]
    Empty,
    /// Text that may spell anything, as all cells of a CSV file do.
    Untyped(&'a str),
    /// A string in a format that has numbers too.
    Text(Cow<'a, str>),
    /// A number in decimal digits, which may have more of them than an integer or a float can keep.
    Number(Cow<'a, str>),
    /// A list, an object or a geometry, as JSON.
    Json(Cow<'a, str>),
    /// A boolean, an integer, a float, a date or a time.
    Typed(Value),
}

impl<'a> Cell<'a> {
    /// The cell for one JSON value, which must be valid.
    pub fn of_json(json: &'a str) -> Self {
        match json.as_bytes() {
            [b'"', inside @ .., b'"'] if !inside.contains(&b'\\') => {
                Cell::Text(json[1..json.len() - 1].into())
            }
            [b'"', ..] => Cell::Text(serde_json::from_str::<String>(json).map_or(json.into(), Cow::Owned)),
            [b'[' | b'{', ..] => Cell::Json(json.into()),
            b"null" => Cell::Empty,
            b"true" | b"false" => Cell::Typed((json == "true").into()),
            _ => Cell::Number(json.into()),
        }
    }

    /// The cell as text, or `None` if it is empty. Generated keys are digests of this text, so it must never change.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        Some(match self {
            Cell::Empty => return None,
            Cell::Untyped(text) => Cow::Borrowed(*text),
            Cell::Text(text) | Cell::Number(text) | Cell::Json(text) => Cow::Borrowed(&**text),
            Cell::Typed(value) => Cow::Owned(match value {
                Value::Float(number) if number.is_finite() => serde_json::Value::from(*number).to_string(),
                Value::Float(number) => number.to_string(),
                Value::Date(date) => date.to_string(),
                Value::LocalTime(time) => time.to_string(),
                Value::LocalDateTime(time) => time.format("%FT%T%.f").to_string(),
                Value::DateTime(time) => time.to_utc().format("%FT%T%.fZ").to_string(),
                other => other.plain(),
            }),
        })
    }

    /// The cell as text, which is empty for an empty cell.
    pub fn plain(&self) -> Cow<'_, str> {
        self.text().unwrap_or_default()
    }

    /// How many bytes of text the cell holds.
    pub fn size(&self) -> usize {
        if matches!(self, Cell::Typed(_)) { 0 } else { self.plain().len() }
    }

    pub(super) fn to_json(&self) -> Cow<'_, str> {
        match self {
            Cell::Empty => "null".into(),
            Cell::Number(_) | Cell::Json(_) | Cell::Typed(Value::Boolean(_) | Value::Integer(_)) => {
                self.plain()
            }
            Cell::Typed(Value::Float(number)) if number.is_finite() => self.plain(),
            _ => serde_json::Value::from(self.plain()).to_string().into(),
        }
    }

    /// The same cell, borrowing its text from this one.
    pub(super) fn borrowed(&self) -> Cell<'_> {
        match self {
            Cell::Text(text) => Cell::Text(Cow::Borrowed(text)),
            Cell::Number(text) => Cell::Number(Cow::Borrowed(text)),
            Cell::Json(text) => Cell::Json(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }
}
