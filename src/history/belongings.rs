//! What users had added to the node of a group when a run deleted it. A restore puts that back with the group.

use serde_json::json;

use super::entry::damaged;
use super::pages;
use crate::coordination::ledger::FORMAT;
use crate::cypher::templates::runner;
use crate::cypher::{Parameters, Query, Value};
use crate::db::{Db, Row};
use crate::error::Result;
use crate::results::packed;

/// One `GdsrunBelongings` node.
pub struct Belongings {
    /// The group's own label, and its id.
    pub label: String,
    pub id: String,
    pub labels: Vec<String>,
    pub properties: Parameters,
    pub links: Vec<Link>,
}

/// One of the user's relationships.
pub struct Link {
    /// The id that the relationship had, by which one that two groups shared is made only once.
    pub id: i64,
    pub name: String,
    pub is_outgoing: bool,
    pub properties: Parameters,
    /// The other end: its node id then, one of its labels, and the properties that identify it.
    pub other: i64,
    pub label: Option<String>,
    pub identity: Parameters,
}

impl Link {
    fn value(&self) -> Value {
        Value::List(vec![
            self.id.into(),
            (&self.name).into(),
            self.is_outgoing.into(),
            Value::Map(self.properties.clone()),
            self.other.into(),
            self.label.as_ref().into(),
            Value::Map(self.identity.clone()),
        ])
    }

    fn of(value: Value) -> Option<Self> {
        use Value::{Boolean, Integer, Map, Text};
        let [
            Integer(id),
            Text(name),
            Boolean(is_outgoing),
            Map(properties),
            Integer(other),
            label,
            Map(identity),
        ] = <[Value; 7]>::try_from(value.into_items()).ok()?
        else {
            return None;
        };
        let label = (label != Value::Null).then(|| label.plain());
        Some(Self { id, name, is_outgoing, properties, other, label, identity })
    }
}

impl Belongings {
    /// Reads those of the region with this key.
    pub async fn read(db: &Db, region_key: &str) -> Result<Vec<Self>> {
        let open = |row: &Row| {
            let value = packed::unpack(&pages::decompress(&pages::bytes(row)?)?);
            Self::of(value).ok_or_else(|| damaged("what belonged to a deleted group cannot be read"))
        };
        db.read(&runner("history/belongings").with("prefix", region_key)).await?.iter().map(open).collect()
    }

    fn of(value: Value) -> Option<Self> {
        let [label, id, labels, properties, links] = <[Value; 5]>::try_from(value.into_items()).ok()?;
        Some(Self {
            label: label.plain(),
            id: id.plain(),
            labels: labels.into_items().iter().map(Value::plain).collect(),
            properties: properties.into_entries(),
            links: links.into_items().into_iter().map(Link::of).collect::<Option<_>>()?,
        })
    }

    fn bytes(&self) -> Value {
        let value = Value::List(vec![
            (&self.label).into(),
            (&self.id).into(),
            self.labels.iter().collect(),
            Value::Map(self.properties.clone()),
            self.links.iter().map(Link::value).collect(),
        ]);
        Value::Bytes(pages::compress(&packed::pack(&value)))
    }

    fn about(all: &[Self], region_key: &str) -> Query {
        let key = |one: &Self| format!("{region_key}{}", json!([one.label, one.id]));
        runner("history/store_belongings").with("format", FORMAT).with_list("keys", all.iter().map(key))
    }

    /// The statement that stores belongings. `is_new` says that their groups are deleted now, and not earlier.
    pub fn storing(all: &[Self], region_key: &str, is_new: bool) -> Query {
        Self::about(all, region_key).with("is_new", is_new).with_list("bytes", all.iter().map(Self::bytes))
    }

    /// The statement that deletes belongings, once they have been put back.
    pub fn deleting(all: &[Self], region_key: &str) -> Query {
        Self::about(all, region_key).with("is_new", false).with_list("bytes", all.iter().map(|_| Value::Null))
    }
}
