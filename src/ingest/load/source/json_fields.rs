//! The fields of one JSON object, also those that lie deeper in it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::ingest::load::columns::same_name;

/// An object's fields by name, each still as JSON text.
pub type JsonFields<'a> = BTreeMap<String, &'a RawValue>;

pub fn parse(object: &str) -> serde_json::Result<JsonFields<'_>> {
    serde_json::from_str(object)
}

/// Whether the object is a GeoJSON feature.
pub fn is_feature(fields: &JsonFields) -> bool {
    fields.get("type").is_some_and(|kind| kind.get() == "\"Feature\"") && fields.contains_key("geometry")
}

/// A GeoJSON feature as one flat row: its properties, its `geometry`, and its `id` unless a property has that
/// name.
pub fn of_feature<'a>(feature: &JsonFields<'a>) -> JsonFields<'a> {
    let mut fields =
        feature.get("properties").and_then(|properties| parse(properties.get()).ok()).unwrap_or_default();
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
    fields
}

/// The value at a path such as `address.city`, or `coordinates.0` for the first item of an array.
pub fn at_path<'a>(fields: &JsonFields<'a>, path: &str) -> Option<&'a RawValue> {
    let mut steps = path.split('.');
    let mut value = *fields.get(steps.next()?)?;
    for step in steps {
        value = if value.get().starts_with('[') {
            *serde_json::from_str::<Vec<&RawValue>>(value.get()).ok()?.get(step.parse::<usize>().ok()?)?
        } else {
            *parse(value.get()).ok()?.get(step)?
        };
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_through_objects_and_arrays() {
        let fields = parse(r#"{"a": {"b": [4.3, {"c": "x"}]}}"#).unwrap();
        let found =
            ["a.b.0", "a.b.1.c", "a.b.2", "a.z"].map(|path| at_path(&fields, path).map(RawValue::get));
        assert_eq!(found, [Some("4.3"), Some("\"x\""), None, None]);
    }

    #[test]
    fn a_features_own_id_gives_way_to_a_property() {
        let feature =
            parse(r#"{"type": "Feature", "id": 0, "properties": {"id": "d1"}, "geometry": null}"#).unwrap();
        assert_eq!(serde_json::to_string(&of_feature(&feature)).unwrap(), r#"{"geometry":null,"id":"d1"}"#);
    }
}
