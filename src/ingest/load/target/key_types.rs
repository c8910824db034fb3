//! The types that the stored values of a key have.

use crate::cypher::Value;
use crate::error::Result;
use crate::ingest::compare;
use crate::ingest::label::Label;
use crate::ingest::load::types::Type;

/// The types that stored nodes have for a key.
pub async fn stored_types(label: &Label<'_>, key: &str) -> Result<Vec<Type>> {
    distinct_types(key, &label.sample(key, 1_000).await?)
}

pub fn distinct_types(key: &str, values: &[Value]) -> Result<Vec<Type>> {
    compare::load::check_is_writable(key, values)?;
    let mut types = Vec::new();
    for kind in values.iter().filter_map(Type::of) {
        if !types.contains(&kind) {
            types.push(kind);
        }
    }
    Ok(types)
}
