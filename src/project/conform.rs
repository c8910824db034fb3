//! Gives a new value of a setting the type of the one that it replaces.
//!
//! Cypher compares only values of one type, so a date that arrived as text would silently match nothing.

use toml::Value;
use toml::value::{Datetime, Time};

/// Converts `value` to the type of `like`, or returns `None` if it cannot stand for a value of that type.
pub fn conform(value: &Value, like: &Value) -> Option<Value> {
    match (like, value) {
        (Value::Float(_), &Value::Integer(whole)) => Some(Value::Float(whole as f64)),
        (Value::String(_), Value::Datetime(time)) => Some(time.to_string().into()),
        (Value::Datetime(like), Value::Datetime(time)) => conform_time(*time, like),
        (Value::Datetime(like), Value::String(text)) => conform_time(text.parse().ok()?, like),
        _ => like.same_type(value).then(|| value.clone()),
    }
}

/// Fills in the parts that `like` has and `time` lacks: a date stands for its midnight, and a missing offset
/// is taken from `like`. No part is ever cut off, so a `time` with more parts than `like` gives `None`.
fn conform_time(time: Datetime, like: &Datetime) -> Option<Value> {
    const MIDNIGHT: Time = Time { hour: 0, minute: 0, second: Some(0), nanosecond: None };
    let filled = Datetime {
        date: time.date,
        time: time.time.or(like.time.map(|_| MIDNIGHT)),
        offset: time.offset.or(like.offset),
    };
    let parts = |time: &Datetime| [time.date.is_some(), time.time.is_some(), time.offset.is_some()];
    (parts(&filled) == parts(like)).then_some(Value::Datetime(filled))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_takes_the_type_of_the_one_that_it_replaces_or_is_refused() {
        for (like, value, expected) in [
            ("0.5", "2", Some("2.0")),
            ("2026-03-01", "'2026-03-02'", Some("2026-03-02")),
            ("'any'", "2026-03-02", Some("'2026-03-02'")),
            ("2026-03-01T06:00:00+01:00", "2026-03-02", Some("2026-03-02T00:00:00+01:00")),
            ("2026-03-01T06:00:00", "2026-03-02", Some("2026-03-02T00:00:00")),
            ("2026-03-01", "2026-03-02T06:00:00", None),
            ("2026-03-01T06:00:00", "2026-03-02T06:00:00Z", None),
            ("2026-03-01", "'yesterday'", None),
            ("30", "'30d'", None),
            ("true", "'yes'", None),
            ("['a']", "'a'", None),
        ] {
            let parsed = |text: &str| text.parse::<Value>().unwrap();
            assert_eq!(conform(&parsed(value), &parsed(like)), expected.map(parsed), "{value} for {like}");
        }
    }
}
