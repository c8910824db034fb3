//! What a sample of the stored values shows of a key or a property.

use crate::cypher::{Query, Value};
use crate::db::Db;
use crate::error::Result;
use crate::ingest::compare;
use crate::ingest::label::Label;
use crate::ingest::load::nulls;
use crate::ingest::load::types::StoredTypes;
use crate::ingest::load::types::Type;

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

/// The properties whose values have one type. `query` returns each `name` with a `sample` of its values.
pub async fn property_types(db: &Db, query: Query) -> Result<StoredTypes> {
    let mut types = StoredTypes::new();
    for row in db.read(&query.with("most", SAMPLE_SIZE)).await? {
        let Value::List(sample) = row.value("sample")? else { continue };
        // A null marker that was stored as text says nothing about the property's type.
        let values =
            sample.iter().filter(|value| !matches!(value, Value::Text(text) if nulls::is_marker(text)));
        if let [only] = distinct_types(values)[..] {
            types.insert(row.get("name")?, only);
        }
    }
    Ok(types)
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
