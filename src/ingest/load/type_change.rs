//! Refuses a load that would give a property another type than it has. The old values would be lost, and a
//! filter on the property would silently miss the nodes of one type.

use super::field::{CellSource, Field};
use super::target::{LoadTarget, StoredValues};
use crate::cypher::Value;
use crate::error::{Error, Result};
use crate::formats::values::types::Type;
use crate::text::{shell_word, shown};

/// Compares each field with the stored values, unless a flag has chosen its type. `stored` is a sample of the
/// first nodes or relationships, and a property that they lack is searched for among the others.
pub async fn check(target: &dyn LoadTarget, fields: &[Field], mut stored: StoredValues) -> Result<()> {
    let mut unchecked: Vec<_> =
        fields.iter().filter(|field| field.has_values && !field.is_type_given).collect();
    unchecked.retain(|field| matches!(field.origin, CellSource::Column { .. }));
    while !stored.is_empty() {
        for field in &unchecked {
            let kind = field.kind().unwrap_or(Type::Text);
            if let Some(other) =
                stored.get(&field.property).into_iter().flatten().find(|value| !is_like(value, kind))
            {
                return Err(refusal(field, kind, other));
            }
        }
        unchecked.retain(|field| !stored.contains_key(&field.property));
        if unchecked.is_empty() {
            break;
        }
        let names: Vec<_> = unchecked.iter().map(|field| field.property.as_str()).collect();
        stored = target.stored_values(Some(&names)).await?;
    }
    Ok(())
}

/// Whether values of the type `kind` can be compared with `stored`, as integers can with floats.
fn is_like(stored: &Value, kind: Type) -> bool {
    match (stored, kind) {
        (Value::Integer(_) | Value::Float(_), Type::Integer(_) | Type::Float(_)) => true,
        (Value::List(items), Type::List(&kind)) => items.iter().all(|item| is_like(item, kind)),
        _ => Type::of(stored).is_some_and(|stored| stored.is_stored_like(kind)),
    }
}

fn refusal(field: &Field, kind: Type, stored: &Value) -> Error {
    let name = &field.property;
    let flag = |value: &str| shell_word(&format!("{name}={value}"));
    let (stored_as, cure) = match (Type::of(stored), stored) {
        (Some(own), _) => (
            own.to_string(),
            format!(
                "correct the cells, or pass --type {} to read them so and reject those that do not fit",
                flag(&own.to_string())
            ),
        ),
        (None, Value::Point { .. }) => {
            ("points".into(), format!("pass --point {} to read a column as a position", flag("COLUMN")))
        }
        (None, _) => {
            (format!("values such as {stored}"), format!("pass --rename {} to leave it out", flag("")))
        }
    };
    let cause = field.remark.as_ref().map(|remark| format!(", since {remark}")).unwrap_or_default();
    Error::usage(format!(
        "{} is stored as {stored_as}, and these rows have {kind}{cause}; nothing was loaded",
        shown(name)
    ))
    .hint(format!("{cure}\n      if you do mean to change its type, pass --type {}", flag(&kind.to_string())))
}
