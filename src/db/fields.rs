//! Takes apart the Bolt values that `Value` has no variant for, and builds them again, so that the history can
//! store them.

use chrono::{DateTime, FixedOffset, NaiveTime, TimeDelta};
use neo4rs::{BoltDuration, BoltFloat, BoltPoint2D, BoltPoint3D, BoltType};

use super::literal;
use crate::cypher::Value::{self, Float, Integer, Text};

/// The name of a value's type, followed by its numbers. It is empty if `build` could not make the value again.
pub(super) fn of(value: &BoltType) -> Vec<Value> {
    let temporal = |kind: &str| [vec![kind.into()], literal::fields(value).map(Integer).into()].concat();
    let point = |srid: i64, coordinates: &[f64]| {
        ["point".into(), Integer(srid)].into_iter().chain(coordinates.iter().copied().map(Float)).collect()
    };
    let fields = match value {
        BoltType::Point2D(at) => point(at.sr_id.value, &[at.x.value, at.y.value]),
        BoltType::Point3D(at) => point(at.sr_id.value, &[at.x.value, at.y.value, at.z.value]),
        BoltType::Duration(_) => temporal("duration"),
        BoltType::Time(_) => temporal("time"),
        BoltType::DateTimeZoneId(zoned) => [temporal("zoned"), vec![zoned.tz_id().into()]].concat(),
        _ => Vec::new(),
    };
    if build(&fields).is_some() { fields } else { Vec::new() }
}

pub(super) fn build(fields: &[Value]) -> Option<BoltType> {
    let (Text(kind), numbers) = fields.split_first()? else { return None };
    Some(match (kind.as_str(), numbers) {
        ("point", &[Integer(srid), Float(x), Float(y)]) => {
            BoltType::Point2D(BoltPoint2D { sr_id: srid.into(), x: BoltFloat::new(x), y: BoltFloat::new(y) })
        }
        ("point", &[Integer(srid), Float(x), Float(y), Float(z)]) => {
            let [x, y, z] = [x, y, z].map(BoltFloat::new);
            BoltType::Point3D(BoltPoint3D { sr_id: srid.into(), x, y, z })
        }
        ("duration", &[Integer(months), Integer(days), Integer(seconds), Integer(nanos)]) => {
            BoltType::Duration(BoltDuration::new(months.into(), days.into(), seconds.into(), nanos.into()))
        }
        ("time", &[Integer(nanos), Integer(east), ..]) => {
            (NaiveTime::MIN + TimeDelta::nanoseconds(nanos), FixedOffset::east_opt(east as i32)?).into()
        }
        ("zoned", &[Integer(seconds), Integer(nanos), .., Text(ref zone)]) => {
            (DateTime::from_timestamp(seconds, nanos as u32)?.naive_utc(), zone.as_str()).into()
        }
        _ => return None,
    })
}
