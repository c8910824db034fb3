//! The fields of one JSON object, also those that lie deeper in it.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::formats::cell::Cell;
use crate::formats::names::same_name;
use crate::text::shown;

/// An object's fields by name, each still as JSON text.
pub type JsonFields<'a> = BTreeMap<String, &'a RawValue>;

/// An object's members in their order, even those that have one name.
pub fn members(object: &str) -> Result<Vec<(String, &RawValue)>> {
    struct Members;

    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(String, &'de RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| object.next_entry().transpose()).collect()
        }
    }

    let mut json = serde_json::Deserializer::from_str(object);
    json.deserialize_map(Members).and_then(|members| json.end().map(|()| members)).map_err(|cause| {
        Error::usage(format!("this is not a JSON object: {}", cause.to_string().replace("line 1 ", "")))
            .hint("each line holds one whole object; `jq -c .` writes them so")
    })
}

pub fn parse(object: &str) -> Result<JsonFields<'_>> {
    let mut fields = JsonFields::new();
    for (name, value) in members(object)? {
        if fields.contains_key(&name) {
            return Err(Error::usage(format!("the object has two fields called {}", shown(&name)))
                .hint("give them different names where the file is made, or leave one out"));
        }
        fields.insert(name, value);
    }
    Ok(fields)
}

/// The fields of a row. A GeoJSON feature is made flat.
pub fn of_row(object: &str) -> Result<JsonFields<'_>> {
    let fields = parse(object)?;
    if is_feature(&fields) { of_feature(&fields) } else { Ok(fields) }
}

/// Whether the object is a GeoJSON feature.
fn is_feature(fields: &JsonFields) -> bool {
    fields.get("type").is_some_and(|kind| kind.get() == "\"Feature\"") && fields.contains_key("geometry")
}

/// A GeoJSON feature as one flat row: its properties, its `geometry`, and its `id` unless a property has that
/// name.
fn of_feature<'a>(feature: &JsonFields<'a>) -> Result<JsonFields<'a>> {
    let properties =
        feature.get("properties").map(|properties| properties.get()).filter(|json| json.starts_with('{'));
    let mut fields = parse(properties.unwrap_or("{}"))?;
    if let Some(&id) = feature.get("id")
        && !fields.keys().any(|name| same_name(name, "id"))
    {
        fields.insert("id".into(), id);
    }
    if let Some(&geometry) = feature.get("geometry")
        && let Some(namesake) = fields.insert("geometry".into(), geometry)
    {
        fields.insert("properties.geometry".into(), namesake);
    }
    Ok(fields)
}

/// The cell at a path such as `address.city` within a cell of JSON. `0` is the first item of an array.
pub fn within<'a>(cell: &'a Cell, path: &str) -> Option<Cell<'a>> {
    let Cell::Json(json) = cell else { return None };
    let mut json: &str = json;
    for step in path.split('.') {
        json = if json.starts_with('[') {
            serde_json::from_str::<Vec<&RawValue>>(json).ok()?.get(step.parse::<usize>().ok()?)?.get()
        } else {
            members(json).ok()?.into_iter().rfind(|(name, _)| name == step)?.1.get()
        };
    }
    Some(Cell::of_json(json))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_through_objects_and_arrays() {
        let cell = Cell::of_json(r#"{"b": [4.3, {"c": "x"}]}"#);
        let found = ["b.0", "b.1.c", "b.2", "z"].map(|path| within(&cell, path));
        assert_eq!(found, [Some(Cell::Number("4.3".into())), Some(Cell::Text("x".into())), None, None]);
    }

    #[test]
    fn a_features_own_id_gives_way_to_a_property() {
        let row =
            of_row(r#"{"type": "Feature", "id": 0, "properties": {"id": "d1"}, "geometry": null}"#).unwrap();
        assert_eq!(serde_json::to_string(&row).unwrap(), r#"{"geometry":null,"id":"d1"}"#);
    }
}
