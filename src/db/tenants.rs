//! The tenants that stored nodes name.

use serde_json::json;

use super::Db;
use crate::cypher::templates::built_in;
use crate::cypher::{Query, Value};
use crate::error::Result;

fn about_tenants(name: &str, label: &str, property: &str) -> Result<Query> {
    Ok(built_in(name, json!({ "label": label, "tenant": property }))?.query())
}

/// The sorted names of the tenants that have nodes of `label`.
pub async fn stored_tenants(db: &Db, label: &str, property: &str) -> Result<Vec<String>> {
    let rows = db.read(&about_tenants("runner/tenants", label, property)?).await?;
    let mut names = rows.iter().map(|row| Ok(row.value("tenant")?.plain())).collect::<Result<Vec<_>>>()?;
    names.sort();
    names.dedup();
    Ok(names)
}

/// The integer that a tenant's name spells. `42` spells one, but `042` and `+42` are only text.
pub fn integer_id(name: &str) -> Option<i64> {
    name.parse::<i64>().ok().filter(|number| number.to_string() == name)
}

/// The forms in which nodes store the tenant `name`: as that text, as the integer that it spells, both or
/// neither.
pub async fn stored_ids(db: &Db, label: &str, property: &str, name: &str) -> Result<Vec<Value>> {
    let mut found = Vec::new();
    for id in [Value::from(name)].into_iter().chain(integer_id(name).map(Value::from)) {
        if db
            .read_one(&about_tenants("runner/has_tenant", label, property)?.with("tenant", &id), "found")
            .await?
        {
            found.push(id);
        }
    }
    Ok(found)
}
