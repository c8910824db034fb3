//! Reads named polygons from GeoJSON. It accepts the variations that common tools write, and explains what is
//! wrong with any other file.

use std::collections::HashSet;

use serde_json::Value;

use super::reference::{ReferenceSystem, system_in_geojson};
use super::ring::{OVERSHOOT, Polygon, Ring};
use super::sphere::Position;
use crate::error::{Error, Result};
use crate::text;

const REPROJECT: &str =
    "name the file's reference system beside it in gdsrun.toml, such as crs = \"EPSG:27700\"";
const COLLECTION: &str =
    "regions are a GeoJSON FeatureCollection of polygons, each with a name among its properties";

pub(super) fn parse(file: &str, text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|cause| invalid_json(file, text, &cause))
}

/// Returns the name and the polygons of each feature, in the order of the file. A feature may have no polygon
/// only if another feature of the same name has one. `crs` wins over the system that the file names.
pub(super) fn features(
    file: &str,
    root: &Value,
    name_property: &str,
    crs: Option<&str>,
) -> Result<Vec<(String, Vec<Polygon>)>> {
    let place = |index: usize| format!("{file}: feature {}", index + 1);
    let mut features = Vec::new();
    for (index, feature) in feature_list(root).map_err(|error| error.within(file))?.iter().enumerate() {
        let name = name(feature, name_property).map_err(|error| error.within(place(index)))?;
        let mut polygons = Vec::new();
        let own = [&feature["geometry"], feature, root]
            .into_iter()
            .find_map(|object| system_in_geojson(&object["crs"]));
        (crs.or(own.as_deref()).map(ReferenceSystem::named).transpose())
            .and_then(|system| collect(&feature["geometry"], &system.unwrap_or_default(), &mut polygons))
            .map_err(|error| error.within(format_args!("{} (`{name}`)", place(index))))?;
        features.push((name, polygons));
    }
    let drawn: HashSet<&String> =
        features.iter().filter(|(_, polygons)| !polygons.is_empty()).map(|(name, _)| name).collect();
    if let Some(index) = features.iter().position(|(name, _)| !drawn.contains(name)) {
        return Err(Error::usage(format!("{} (`{}`): it has no geometry", place(index), features[index].0))
            .hint("give it a polygon of at least three corners, or remove it"));
    }
    Ok(features)
}

fn invalid_json(file: &str, text: &str, cause: &serde_json::Error) -> Error {
    let line_start: usize =
        text.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
    let at = line_start + cause.column().saturating_sub(1);
    if cause.to_string().starts_with("recursion limit") {
        let error = Error::usage("this nests deeper than the limit of 127 levels");
        return error.at(file, text, at..at + 1).hint(COLLECTION);
    }
    let hint = if cause.is_eof() { "the file ends too early; save or download it again" } else { COLLECTION };
    Error::usage(format!("not valid JSON: {cause}")).at(file, text, at..at + 1).hint(hint)
}

fn feature_list(root: &Value) -> Result<&[Value]> {
    match (root["type"].as_str(), root["features"].as_array()) {
        (Some("Topology"), _) => Err(Error::usage("this is TopoJSON, not GeoJSON")
            .hint("convert it, for example with `ogr2ogr out.geojson in.topojson`")),
        (Some("Feature"), _) => Ok(std::slice::from_ref(root)),
        (_, Some(features)) if !features.is_empty() => Ok(features),
        _ => Err(Error::usage("it has no features").hint(COLLECTION)),
    }
}

/// Reads a feature's name from `property`, in any letter case as long as that is unambiguous.
fn name(feature: &Value, property: &str) -> Result<String> {
    let keys =
        || feature["properties"].as_object().into_iter().flat_map(|all| all.keys().map(String::as_str));
    let alike: Vec<&str> = keys().filter(|key| key.to_lowercase() == property.to_lowercase()).collect();
    let key = match alike[..] {
        [only] => only,
        _ if alike.contains(&property) => property,
        [] => {
            let hint =
                if keys().next().is_some() { text::suggest(property, keys()) } else { COLLECTION.into() };
            return Err(Error::usage(format!("it has no property `{property}`")).hint(hint));
        }
        _ => {
            return Err(Error::usage(format!("`{property}` could mean `{}`", alike.join("` or `")))
                .hint("write the property's name in the same letter case as the file"));
        }
    };
    let fault = match &feature["properties"][key] {
        Value::String(name) if !name.trim().is_empty() => return Ok(name.clone()),
        Value::Number(number) => {
            return Ok(match number.as_f64() {
                // This names 101.0 like 101, and -0.0 like 0.
                Some(float) if number.is_f64() => (float + 0.0).to_string(),
                _ => number.to_string(),
            });
        }
        Value::String(_) => "empty",
        Value::Null => "null",
        _ => "neither text nor a number",
    };
    Err(Error::usage(format!("its name `{key}` is {fault}"))
        .hint("give it a name, or name regions by another property"))
}

/// Adds the polygons of `geometry` to `polygons`. The recursion is bounded by the JSON parser's limit of 127
/// levels.
fn collect(geometry: &Value, system: &ReferenceSystem, polygons: &mut Vec<Polygon>) -> Result<()> {
    match geometry["type"].as_str() {
        _ if geometry.is_null() => {}
        Some("Polygon") => polygons.extend(polygon(&geometry["coordinates"], system)?),
        Some("MultiPolygon") => {
            for rings in array(&geometry["coordinates"])? {
                polygons.extend(polygon(rings, system)?);
            }
        }
        Some("GeometryCollection") => {
            // The points and lines beside a collection's polygons are its labels, or slivers that clipping has left.
            let has_area = |member: &&Value| {
                !member["type"]
                    .as_str()
                    .is_some_and(|kind| kind.ends_with("Point") || kind.ends_with("LineString"))
            };
            for member in array(&geometry["geometries"])?.iter().filter(has_area) {
                collect(member, system, polygons)?;
            }
        }
        other => {
            let found = other.map_or("has no type".into(), |kind| format!("is a {kind}"));
            return Err(Error::usage(format!("its geometry {found}"))
                .hint("a region is a Polygon or a MultiPolygon; redraw this feature as one, or remove it"));
        }
    }
    Ok(())
}

/// Reads one polygon. A ring that simplification has collapsed holds nothing and is left out; if it is the
/// outer ring, the result is `None`.
fn polygon(rings: &Value, system: &ReferenceSystem) -> Result<Option<Polygon>> {
    let mut polygon = Vec::new();
    for (index, ring) in array(rings)?.iter().enumerate() {
        let points = array(ring)?.iter().map(|value| position(value, system)).collect::<Result<_>>()?;
        match Ring::tidied(points, index > 0) {
            Some(ring) if ring.corners[1][0] - ring.corners[0][0] > 720.0 => {
                return Err(Error::usage("a ring winds round the globe more than twice").hint(REPROJECT));
            }
            Some(ring) => polygon.push(ring),
            None if index == 0 => break,
            None => {}
        }
    }
    Ok((!polygon.is_empty()).then_some(polygon))
}

fn position(value: &Value, system: &ReferenceSystem) -> Result<Position> {
    let (x, y) = value[0].as_f64().zip(value[1].as_f64()).ok_or_else(malformed)?;
    let [x, y] = system.to_wgs_84([x, y])?;
    if x.abs() > 540.0 || y.abs() > 360.0 {
        return Err(
            Error::usage(format!("[{x}, {y}] is in projected coordinates, not degrees")).hint(REPROJECT)
        );
    }
    if y.abs() > 90.0 + OVERSHOOT {
        return Err(Error::usage(format!("[{x}, {y}] has a latitude beyond 90"))
            .hint("the two may be swapped: GeoJSON has [longitude, latitude]"));
    }
    // Adding zero turns -0.0 into 0.0.
    Ok([x + 0.0, y.clamp(-90.0, 90.0) + 0.0])
}

fn array(value: &Value) -> Result<&Vec<Value>> {
    value.as_array().ok_or_else(malformed)
}

fn malformed() -> Error {
    Error::usage("its coordinates do not suit its geometry's type")
        .hint("a Polygon is [[[longitude, latitude], ...]] in numbers; a MultiPolygon is a list of those")
}

#[cfg(test)]
mod tests {
    use super::super::Areas;
    use crate::error::Kind;

    const TRIANGLE: &str = r#"{"type": "Polygon", "coordinates": [[[0, 0, 9], [0, 4, 9], [4, 0, 9]]]}"#;

    fn feature(properties: &str, geometry: &str) -> String {
        format!(r#"{{"type": "Feature", "properties": {{{properties}}}, "geometry": {geometry}}}"#)
    }

    fn collection(crs: &str, features: &[String]) -> String {
        let crs = format!(r#"{{"type": "name", "properties": {{"name": "{crs}"}}}}"#);
        format!(r#"{{"type": "FeatureCollection", "crs": {crs}, "features": [{}]}}"#, features.join(","))
    }

    #[test]
    fn reads_files_as_tools_write_them() {
        let nested = format!(r#"{{"type": "GeometryCollection", "geometries": [{TRIANGLE}]}}"#);
        let multiple =
            TRIANGLE.replace("Polygon", "MultiPolygon").replace("[[[", "[[[[").replace("]]]", "]]]]");
        let features = [feature(r#""name": 101"#, "null"), feature(r#""NAME": 101.0"#, &nested)];
        for text in [
            feature(r#""name": "101", "Name": "other""#, &multiple),
            collection("urn:ogc:def:crs:OGC:1.3:CRS84", &features),
            collection("EPSG:4326", &features),
        ] {
            let areas = Areas::from_geojson("a.json", &text, "name", None).unwrap();
            assert_eq!(areas.names(), ["101"]);
            assert_eq!([areas.locate([2.0, 2.0]), areas.locate([2.0, 2.1])], [Some(0), None]);
        }
    }

    #[test]
    fn errors_give_the_place_the_cause_and_a_hint() {
        let shaped = |geometry: &str| feature(r#""name": "x""#, geometry);
        for (text, place, words) in [
            ("{\n\"é\": ]".into(), "a.json:2: ", "not valid JSON"),
            (String::new(), "a.json:1: ", "ends too early"),
            ("[".repeat(500), "a.json:1: ", "limit of 127 levels"),
            (r#"{"type": "Topology"}"#.into(), "a.json: ", "TopoJSON"),
            (TRIANGLE.into(), "a.json: ", "no features"),
            (collection("EPSG:4326", &[]), "a.json: ", "no features"),
            (collection("EPSG:1", &[shaped(TRIANGLE)]), "a.json: ", "`EPSG:1` is not known"),
            (collection("EPSG:4326", &[shaped(TRIANGLE), "7".into()]), "a.json: feature 2: ", "no property"),
            (feature(r#""names": "x""#, TRIANGLE), "a.json: feature 1: ", "did you mean `names`?"),
            (feature(r#""NAME": "x", "Name": "y""#, TRIANGLE), "a.json: feature 1: ", "`NAME` or `Name`"),
            (feature(r#""name": null"#, TRIANGLE), "a.json: feature 1: ", "is null"),
            (feature(r#""name": " ""#, TRIANGLE), "a.json: feature 1: ", "is empty"),
            (shaped("null"), "a.json: feature 1 (`x`): ", "no geometry"),
            (shaped(&TRIANGLE.replace("Polygon", "LineString")), "a.json: feature 1 (`x`): ", "a LineString"),
            (
                shaped(&TRIANGLE.replace("Polygon", "MultiPolygon")),
                "a.json: feature 1 (`x`): ",
                "do not suit",
            ),
            (shaped(&TRIANGLE.replace('4', "913175")), "a.json: feature 1 (`x`): ", "projected"),
            (shaped(&TRIANGLE.replace('4', "139")), "a.json: feature 1 (`x`): ", "swapped"),
        ] {
            let error = Areas::from_geojson("a.json", &text, "name", None).unwrap_err();
            assert!(error.kind == Kind::Usage && error.hint.is_some(), "{error}");
            assert!(error.message.starts_with(place) && error.to_string().contains(words), "{error}");
        }
    }
}
