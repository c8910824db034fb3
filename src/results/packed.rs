//! Values as MessagePack. That takes far less memory than a [`Value`], and two values that Neo4j would store alike
//! have the same bytes. The history stores these bytes, so their form must never change.
//!
//! A type that MessagePack lacks is a map from one integer, its tag, to a list of its parts.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::sync::Arc;

use chrono::{FixedOffset, NaiveDateTime};
use rmpv::Value as Message;

use crate::cypher::{Opaque, Value};

/// The bytes of null.
pub const NULL: &[u8] = &[0xc0];

const POINT: u8 = 0;
const DATE: u8 = 1;
const LOCAL_TIME: u8 = 2;
const LOCAL_DATE_TIME: u8 = 3;
const DATE_TIME: u8 = 4;
const OPAQUE: u8 = 5;

/// Many packed values in one allocation, each after its length.
#[derive(Clone, Default)]
pub struct Arena(Vec<u8>);

/// The place of a packed value in its [`Arena`].
#[derive(Clone, Copy, Debug)]
pub struct Slot(NonZeroUsize);

impl Arena {
    pub fn keep(&mut self, packed: &[u8]) -> Slot {
        self.0.extend((packed.len() as u32).to_le_bytes());
        let slot = NonZeroUsize::new(self.0.len()).expect("a length has just been added");
        self.0.extend(packed);
        Slot(slot)
    }

    pub fn bytes(&self, Slot(start): Slot) -> &[u8] {
        let (before, after) = self.0.split_at(start.get());
        let length = before.last_chunk().map_or(0, |&length| u32::from_le_bytes(length));
        &after[..length as usize]
    }
}

pub fn pack(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, &message(value)).expect("a vector takes any number of bytes");
    bytes
}

/// The value that `pack` made these bytes from. Bytes of any other origin give null.
pub fn unpack(mut bytes: &[u8]) -> Value {
    rmpv::decode::read_value(&mut bytes).ok().and_then(value).unwrap_or(Value::Null)
}

/// A hash of packed values, which is valid only within one process.
pub fn fingerprint(packed: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    packed.hash(&mut hasher);
    hasher.finish()
}

fn message(value: &Value) -> Message {
    let tagged = |tag: u8, parts: Vec<Message>| Message::Map(vec![(tag.into(), Message::Array(parts))]);
    let local = |time: &NaiveDateTime| Message::from(format!("{}T{}", time.date(), time.time()));
    match value {
        Value::Null => Message::Nil,
        Value::Boolean(value) => (*value).into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) if number.is_nan() => f64::NAN.into(),
        // Adding 0 turns -0 into 0, which Neo4j takes for the same value and so would not store.
        Value::Float(number) => (number + 0.0).into(),
        Value::Text(text) => text.as_str().into(),
        Value::Bytes(bytes) => Message::Binary(bytes.clone()),
        Value::List(items) => Message::Array(items.iter().map(message).collect()),
        Value::Map(entries) => {
            Message::Map(entries.iter().map(|(name, value)| (name.as_str().into(), message(value))).collect())
        }
        Value::Point { latitude, longitude } => tagged(POINT, vec![(*longitude).into(), (*latitude).into()]),
        Value::Date(date) => tagged(DATE, vec![date.to_string().into()]),
        Value::LocalTime(time) => tagged(LOCAL_TIME, vec![time.to_string().into()]),
        Value::LocalDateTime(time) => tagged(LOCAL_DATE_TIME, vec![local(time)]),
        Value::DateTime(time) => {
            tagged(DATE_TIME, vec![local(&time.naive_local()), time.offset().local_minus_utc().into()])
        }
        Value::Opaque(opaque) => {
            let fields = Message::Array(opaque.fields.iter().map(message).collect());
            tagged(OPAQUE, vec![opaque.description.as_str().into(), fields])
        }
    }
}

fn value(message: Message) -> Option<Value> {
    Some(match message {
        Message::Nil => Value::Null,
        Message::Boolean(value) => value.into(),
        Message::Integer(number) => number.as_i64()?.into(),
        Message::F64(number) => number.into(),
        Message::String(text) => text.into_str()?.into(),
        Message::Binary(bytes) => Value::Bytes(bytes),
        Message::Array(items) => Value::List(items.into_iter().map(value).collect::<Option<_>>()?),
        Message::Map(mut entries) if entries.first().is_some_and(|(tag, _)| tag.is_u64()) => {
            let (tag, parts) = entries.pop()?;
            untagged(tag.as_u64()?.try_into().ok()?, &value(parts)?.into_items())?
        }
        Message::Map(entries) => {
            let entry = |(name, item): (Message, Message)| Some((name.as_str()?.to_owned(), value(item)?));
            Value::Map(entries.into_iter().map(entry).collect::<Option<_>>()?)
        }
        Message::F32(_) | Message::Ext(..) => return None,
    })
}

fn untagged(tag: u8, parts: &[Value]) -> Option<Value> {
    Some(match (tag, parts) {
        (POINT, &[Value::Float(longitude), Value::Float(latitude)]) => Value::Point { latitude, longitude },
        (DATE, [Value::Text(text)]) => Value::Date(text.parse().ok()?),
        (LOCAL_TIME, [Value::Text(text)]) => Value::LocalTime(text.parse().ok()?),
        (LOCAL_DATE_TIME, [Value::Text(text)]) => Value::LocalDateTime(text.parse().ok()?),
        (DATE_TIME, [Value::Text(text), Value::Integer(east)]) => {
            let offset = FixedOffset::east_opt((*east).try_into().ok()?)?;
            Value::DateTime(text.parse::<NaiveDateTime>().ok()?.and_local_timezone(offset).single()?)
        }
        (OPAQUE, [Value::Text(description), Value::List(fields)]) => Value::Opaque(Arc::new(Opaque {
            description: description.clone(),
            fields: fields.clone(),
            original: None,
        })),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;
    use proptest::prelude::*;

    use super::*;

    fn any_value() -> impl Strategy<Value = Value> {
        let time = || {
            (-8_000_000_000_000..8_000_000_000_000i64, 0..1_000_000_000u32)
                .prop_map(|(seconds, nanos)| DateTime::from_timestamp(seconds, nanos).unwrap())
        };
        let single = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            any::<String>().prop_map(Value::from),
            any::<Vec<u8>>().prop_map(Value::Bytes),
            (-90.0..90.0, -180.0..180.0)
                .prop_map(|(latitude, longitude)| Value::Point { latitude, longitude }),
            time().prop_map(|time| Value::Date(time.date_naive())),
            time().prop_map(|time| Value::LocalTime(time.time())),
            time().prop_map(|time| Value::LocalDateTime(time.naive_utc())),
            (time(), -60_000..60_000).prop_map(|(time, east)| {
                Value::DateTime(time.with_timezone(&FixedOffset::east_opt(east).unwrap()))
            }),
        ];
        single.prop_recursive(2, 8, 4, |item| {
            prop_oneof![
                prop::collection::vec(item.clone(), 0..4).prop_map(Value::List),
                prop::collection::btree_map(".{0,3}", item, 0..4).prop_map(Value::Map),
            ]
        })
    }

    #[test]
    fn the_bytes_are_fixed_since_they_are_stored() {
        let date = Value::Date("2026-01-02".parse().unwrap());
        let value =
            Value::List(vec![Value::Null, Value::Integer(300), "a".into(), Value::map([("d", date)])]);
        assert_eq!(pack(&value), b"\x94\xc0\xcd\x01\x2c\xa1a\x81\xa1d\x81\x01\x91\xaa2026-01-02");
    }

    #[test]
    fn values_have_the_same_bytes_only_if_they_are_stored_alike() {
        assert_eq!(pack(&f64::NAN.into()), pack(&(-f64::NAN).into()));
        assert_eq!(pack(&0.0.into()), pack(&(-0.0).into()));
        assert_ne!(pack(&Value::Integer(1)), pack(&1.0.into()));
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_value_comes_back_as_it_was(value in any_value()) {
            let back = unpack(&pack(&value));
            prop_assert_eq!(pack(&back), pack(&value));
            prop_assert_eq!(back, value);
        }
    }
}
