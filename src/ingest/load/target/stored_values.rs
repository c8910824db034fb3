//! What a sample of the stored values shows of a key or a property.

use std::collections::HashMap;

use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::error::Result;
use crate::formats::values::nulls;
use crate::formats::values::types::{StoredTypes, Type};
use crate::ingest::compare;
use crate::ingest::label::Label;

const SAMPLE_SIZE: u32 = 1_000;

/// The stored values of one part of a key.
pub struct StoredKey {
    /// The distinct types of the sampled values.
    pub types: Vec<Type>,
    pub sample: Vec<Value>,
}

impl StoredKey {
    pub async fn of_nodes(label: &Label<'_>, key: &str) -> Result<Self> {
        Self::new(key, label.sample(key, SAMPLE_SIZE).await?)
    }

    pub fn new(key: &str, sample: Vec<Value>) -> Result<Self> {
        compare::load::check_is_writable(key, &sample)?;
        Ok(Self { types: distinct_types(sample.iter()), sample })
    }
}

/// For each property, a few stored values of each type that it has.
pub type StoredValues = HashMap<String, Vec<Value>>;

/// Runs `query`, which returns each property's `name` with a `sample` of its values.
pub async fn property_values(db: &Db, query: Query) -> Result<StoredValues> {
    let mut values = StoredValues::new();
    for row in db.read(&query.with("most", SAMPLE_SIZE)).await? {
        let mut sample = row.value("sample")?.into_items();
        // An empty list, or a null marker that was stored as text, says nothing about the property's type.
        sample.retain(|value| match value {
            Value::Text(text) => !nulls::is_absent(text),
            Value::List(items) => !items.is_empty(),
            _ => true,
        });
        values.insert(row.get("name")?, sample);
    }
    Ok(values)
}

/// The properties whose values have one type.
pub fn single_types(values: &StoredValues) -> StoredTypes {
    let single = |(name, sample): (&String, &Vec<Value>)| match distinct_types(sample.iter())[..] {
        [only] => Some((name.clone(), only)),
        _ => None,
    };
    values.iter().filter_map(single).collect()
}

fn distinct_types<'a>(values: impl Iterator<Item = &'a Value>) -> Vec<Type> {
    let mut types = Vec::new();
    for kind in values.filter_map(Type::of) {
        if !types.contains(&kind) {
            types.push(kind);
        }
    }
    types
}
