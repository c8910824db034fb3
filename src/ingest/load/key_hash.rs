//! The hash of a key, by which rows are dealt to lanes and repeated keys are counted.

use std::hash::{Hash, Hasher};

use crate::cypher::Value;

/// Hashes a key, such that keys which Neo4j treats as equal get the same hash.
pub fn hash_key(key: &[Value], hasher: &mut impl Hasher) {
    for value in key {
        match value {
            Value::Text(text) => text.hash(hasher),
            Value::Integer(number) => number.hash(hasher),
            // Adding zero makes -0.0 and 0.0 one key, as they are to Neo4j.
            Value::Float(number) => (number + 0.0).to_bits().hash(hasher),
            other => other.to_string().hash(hasher),
        }
    }
}
