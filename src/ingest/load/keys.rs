//! The keys of a source's rows, as hashes: for dealing rows to lanes, counting repeats, and finding what the source lacks.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::cypher::Value;

/// Hashes a key, such that keys which Neo4j treats as equal get the same hash.
pub fn hash(key: &[Value]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for value in key {
        match value {
            Value::Text(text) => text.hash(&mut hasher),
            Value::Integer(number) => number.hash(&mut hasher),
            Value::Float(number) if number.fract() == 0.0 && number.abs() < 9e18 => {
                (*number as i64).hash(&mut hasher)
            }
            other => other.to_string().hash(&mut hasher),
        }
    }
    hasher.finish()
}

/// The keys that a source has.
#[derive(Default)]
pub struct Keys {
    /// The sorted hashes of its rows' keys, with those of its rejects.
    pub hashes: Vec<u64>,
    /// Whether some reject is so malformed that its key is not known.
    pub has_unknown: bool,
    /// For each tenant that the rows name, how many rows it has. Rows that name none count under the empty name.
    pub tenants: std::collections::BTreeMap<String, u64>,
}
