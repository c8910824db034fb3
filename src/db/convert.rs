//! Between gdsrun's values and the driver's.

use std::sync::Arc;

use neo4rs::{BoltFloat, BoltInteger, BoltList, BoltMap, BoltNull, BoltPoint2D, BoltType};

use crate::cypher::{Opaque, Parameters, Query, Value};

const WGS_84: i64 = 4326;

pub(super) fn query(prefix: &str, query: &Query) -> neo4rs::Query {
    neo4rs::Query::new(format!("{prefix}{}", query.statement.text())).with_params(to_map(&query.parameters))
}

fn to_map(entries: &Parameters) -> BoltMap {
    entries.iter().map(|(key, value)| (key.as_str().into(), to_bolt(value))).collect()
}

fn to_bolt(value: &Value) -> BoltType {
    match value {
        Value::Null => BoltType::Null(BoltNull),
        Value::Boolean(value) => (*value).into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(items) => BoltType::List(BoltList { value: items.iter().map(to_bolt).collect() }),
        Value::Map(entries) => BoltType::Map(to_map(entries)),
        Value::Date(date) => (*date).into(),
        Value::LocalTime(time) => (*time).into(),
        Value::LocalDateTime(time) => (*time).into(),
        Value::DateTime(time) => (*time).into(),
        Value::Point { latitude, longitude } => BoltType::Point2D(BoltPoint2D {
            sr_id: BoltInteger::new(WGS_84),
            x: BoltFloat::new(*longitude),
            y: BoltFloat::new(*latitude),
        }),
        Value::Opaque(opaque) => {
            opaque.original.downcast_ref::<BoltType>().expect("only from_bolt makes opaque values").clone()
        }
    }
}

pub(super) fn from_bolt(value: BoltType) -> Value {
    let known = match value {
        BoltType::Null(_) => return Value::Null,
        BoltType::Boolean(value) => return value.value.into(),
        BoltType::Integer(number) => return number.value.into(),
        BoltType::Float(number) => return number.value.into(),
        BoltType::String(text) => return text.value.into(),
        BoltType::List(items) => return items.value.into_iter().map(from_bolt).collect(),
        BoltType::Map(entries) => {
            return Value::Map(
                entries.value.into_iter().map(|(key, value)| (key.value, from_bolt(value))).collect(),
            );
        }
        BoltType::Point2D(ref point) => (point.sr_id.value == WGS_84)
            .then_some(Value::Point { latitude: point.y.value, longitude: point.x.value }),
        BoltType::Date(ref date) => date.try_into().ok().map(Value::Date),
        BoltType::LocalTime(ref time) => Some(Value::LocalTime(time.into())),
        BoltType::LocalDateTime(ref time) => time.try_into().ok().map(Value::LocalDateTime),
        BoltType::DateTime(ref time) => time.try_into().ok().map(Value::DateTime),
        _ => None,
    };
    known.unwrap_or_else(|| {
        Value::Opaque(Opaque {
            description: super::literal::of(&value).into(),
            is_storable: !matches!(value, BoltType::Node(_) | BoltType::Relation(_) | BoltType::Path(_)),
            original: Arc::new(Box::new(value)),
        })
    })
}
