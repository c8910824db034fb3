//! Cypher literals for the Bolt types that `Value` has no variant for. They end up in region names, and so in
//! stored ids: a literal must never change.

use std::fmt;

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta};
use neo4rs::BoltType;
use serde::de::{
    Deserializer, EnumAccess, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, VariantAccess, Visitor,
};

use crate::cypher::Value;

const SECONDS_A_DAY: i64 = 86_400;
const NANOS_A_SECOND: i64 = 1_000_000_000;

/// The literal of a point or a temporal value.
///
/// Returns `None` for the types that `Value` always has a variant for, and for those that hold other values.
pub(super) fn of(value: &BoltType) -> Option<String> {
    let literal = match value {
        BoltType::Point2D(point) => position(point.sr_id.value, &[point.x.value, point.y.value]),
        BoltType::Point3D(point) => {
            position(point.sr_id.value, &[point.x.value, point.y.value, point.z.value])
        }
        BoltType::Date(_) => format!("date('{}')", date(fields(value)[0])),
        BoltType::Time(_) => {
            let [nanos, east, ..] = fields(value);
            format!("time('{}{}')", time(nanos), offset(east))
        }
        BoltType::LocalDateTime(_) => format!("localdatetime('{}')", date_time(fields(value))),
        BoltType::DateTime(_) => {
            let fields @ [_, _, east, _] = fields(value);
            format!("datetime('{}{}')", date_time(fields), offset(east))
        }
        BoltType::DateTimeZoneId(zoned) => {
            format!("datetime('{}[{}]')", date_time(fields(value)), zoned.tz_id())
        }
        BoltType::Duration(_) => format!("duration('{}')", duration(fields(value))),
        BoltType::Null(_)
        | BoltType::Boolean(_)
        | BoltType::Integer(_)
        | BoltType::Float(_)
        | BoltType::String(_)
        | BoltType::Bytes(_)
        | BoltType::List(_)
        | BoltType::Map(_)
        | BoltType::LocalTime(_)
        | BoltType::Node(_)
        | BoltType::Relation(_)
        | BoltType::UnboundedRelation(_)
        | BoltType::Path(_) => return None,
    };
    Some(literal)
}

fn position(srid: i64, coordinates: &[f64]) -> String {
    const WGS_84_3D: i64 = 4979;
    const CARTESIAN: [i64; 2] = [7203, 9157];
    match *coordinates.iter().map(|&number| Value::Float(number)).collect::<Vec<_>>() {
        [ref x, ref y, ref z] if srid == WGS_84_3D => {
            format!("point({{latitude: {y}, longitude: {x}, height: {z}}})")
        }
        ref numbers => {
            let mut parts: Vec<_> =
                ["x", "y", "z"].iter().zip(numbers).map(|(axis, at)| format!("{axis}: {at}")).collect();
            if !CARTESIAN.contains(&srid) {
                parts.push(format!("srid: {srid}"));
            }
            format!("point({{{}}})", parts.join(", "))
        }
    }
}

/// Writes a date in ISO 8601. Neo4j's years go far beyond chrono's, but the calendar repeats every 400 years.
fn date(days_since_1970: i64) -> String {
    const DAYS_IN_400_YEARS: i64 = 146_097;
    let epoch: NaiveDate = chrono::DateTime::UNIX_EPOCH.date_naive();
    let alike = epoch + TimeDelta::days(days_since_1970.rem_euclid(DAYS_IN_400_YEARS));
    let year = i64::from(alike.year()) + 400 * days_since_1970.div_euclid(DAYS_IN_400_YEARS);
    let year = if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+05}") };
    format!("{year}-{:02}-{:02}", alike.month(), alike.day())
}

fn time(nanos_since_midnight: i64) -> NaiveTime {
    NaiveTime::MIN + TimeDelta::nanoseconds(nanos_since_midnight)
}

/// Writes a date and a time. Bolt 4 counts these seconds on the local clock, even where there is a zone.
fn date_time([seconds, nanos, ..]: [i64; 4]) -> String {
    let (days, seconds) = (seconds.div_euclid(SECONDS_A_DAY), seconds.rem_euclid(SECONDS_A_DAY));
    format!("{}T{}", date(days), time(seconds * NANOS_A_SECOND + nanos))
}

fn offset(seconds_east: i64) -> String {
    let sign = if seconds_east < 0 { '-' } else { '+' };
    let seconds = seconds_east.abs();
    let odd_seconds = if seconds % 60 == 0 { String::new() } else { format!(":{:02}", seconds % 60) };
    format!("{sign}{:02}:{:02}{odd_seconds}", seconds / 3600, seconds / 60 % 60)
}

/// Writes a duration in ISO 8601, as Neo4j's `toString` does. Months, days and seconds each have their own
/// sign.
fn duration([months, days, seconds, nanos]: [i64; 4]) -> String {
    let part = |number: i128, unit: &str| if number == 0 { String::new() } else { format!("{number}{unit}") };
    let calendar =
        [(months / 12, "Y"), (months % 12, "M"), (days, "D")].map(|(number, unit)| part(number.into(), unit));

    let second = i128::from(NANOS_A_SECOND);
    let minute = 60 * second;
    let all = i128::from(seconds) * second + i128::from(nanos);
    let mut clock = part(all / minute / 60, "H") + &part(all / minute % 60, "M");
    let rest = (all % minute).abs();
    if rest > 0 || all == 0 && months == 0 && days == 0 {
        let digits = format!("{}.{:09}", rest / second, rest % second);
        let sign = if all < 0 { "-" } else { "" };
        clock.extend([sign, digits.trim_end_matches('0').trim_end_matches('.'), "S"]);
    }
    format!("P{}{}{clock}", calendar.concat(), if clock.is_empty() { "" } else { "T" })
}

/// The integers that Bolt sent for a temporal value, in order and padded with zeros. The driver keeps them
/// private, and shows them only to a serde visitor that asks for a `BoltType`.
pub(super) fn fields(value: &BoltType) -> [i64; 4] {
    let found = value.into_deserializer().deserialize_enum(std::any::type_name::<BoltType>(), &[], Fields);
    let found = found.expect("the pinned driver gives a temporal value's fields");
    std::array::from_fn(|at| found.get(at).and_then(serde_json::Value::as_i64).unwrap_or(0))
}

/// The serde visitor that collects a temporal value's fields.
struct Fields;

impl<'de> Visitor<'de> for Fields {
    /// The fields are integers, except for the name of a time zone.
    type Value = Vec<serde_json::Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a date, a time or a duration")
    }

    fn visit_enum<A: EnumAccess<'de>>(self, value: A) -> Result<Self::Value, A::Error> {
        value.variant::<IgnoredAny>()?.1.tuple_variant(1, self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| fields.next_element().transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| fields.next_entry::<IgnoredAny, _>().transpose());
        entries.map(|entry| entry.map(|(_, field)| field)).collect()
    }
}
