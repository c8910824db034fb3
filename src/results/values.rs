//! Brings values into the form in which Neo4j stores them in a property.

use std::mem::discriminant;

use crate::cypher::Value;

/// Returns `value` as it would be read back once it is stored. If Neo4j cannot store it, the error has the
/// value and the reason.
pub fn storable(value: Value) -> Result<Value, (Value, &'static str)> {
    let why_not = |item: &Value| match item {
        Value::Map(_) => Some("a map"),
        Value::Opaque(opaque) if opaque.fields.is_empty() => Some("a node, relationship or path"),
        _ => None,
    };
    let Value::List(items) = &value else {
        return match why_not(&value) {
            Some(why) => Err((value, why)),
            None => Ok(value),
        };
    };
    if items.iter().all(|item| item.as_number().is_some()) {
        // A list of integers and floats is stored as floats.
        let has_floats = items.iter().any(|item| matches!(item, Value::Float(_)));
        return Ok(if has_floats { items.iter().map(Value::as_number).collect() } else { value });
    }
    let why = if items.contains(&Value::Null) {
        "a list with a null in it"
    } else if items.iter().any(|item| matches!(item, Value::List(_)) || why_not(item).is_some()) {
        "a list of lists, maps or nodes"
    } else if items.iter().any(|item| discriminant(item) != discriminant(&items[0])) {
        "a list of several types"
    } else {
        return Ok(value);
    };
    Err((value, why))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_property_holds_a_single_value_or_a_list_of_one_type() {
        let list = |items: &[Value]| Value::List(items.to_vec());
        let (one, half, text) = (Value::Integer(1), Value::Float(0.5), Value::from("a"));
        assert_eq!(storable(list(&[one.clone(), half.clone()])), Ok(list(&[Value::Float(1.0), half])));
        for kept in
            [list(&[]), list(&[one.clone(), one.clone()]), list(&[text.clone(), text.clone()]), Value::Null]
        {
            assert_eq!(storable(kept.clone()), Ok(kept));
        }
        for refused in
            [Value::map([]), list(&[one.clone(), Value::Null]), list(&[list(&[])]), list(&[one, text])]
        {
            assert!(storable(refused.clone()).is_err(), "{refused}");
        }
    }
}
