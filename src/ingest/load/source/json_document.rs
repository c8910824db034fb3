//! One JSON document with many rows: an array of objects, or a GeoJSON `FeatureCollection`.
//!
//! The rows are copied to a scratch file as JSON Lines, one at a time, so the document may be of any size.

use std::fmt;
use std::io::{BufReader, Read, Write};

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::input::{self, Bytes, Input};
use super::json_fields;
use crate::error::{Error, Result};
use crate::ingest::load::{Options, position};

/// Whether JSON that begins with `start` is one document, and not an object on each line.
pub fn is_one_document(start: &[u8]) -> bool {
    let start = String::from_utf8_lossy(start);
    let start = start.trim_start_matches(|c: char| c != '{' && c != '[');
    let first_line = start.lines().next().unwrap_or_default();
    let is_collection = first_line.contains("\"FeatureCollection\"") || first_line.contains("\"features\"");
    match json_fields::parse(first_line) {
        Ok(fields) => fields.get("type").is_some_and(|kind| kind.get() == "\"FeatureCollection\""),
        Err(_) => {
            start.starts_with('[') || is_collection || start.contains("\"Feature") || first_line.trim() == "{"
        }
    }
}

/// The document's rows as JSON Lines. A feature's properties become its fields.
pub fn as_lines(document: Input, mut text: Bytes, options: &Options) -> Result<Input> {
    let mark = "\u{feff}".as_bytes();
    if input::peek(&mut text, mark.len()).map_err(|cause| document.unreadable(cause))? == mark {
        text.read_exact(&mut [0; 3]).map_err(|cause| document.unreadable(cause))?;
    }
    document.converted(|out| {
        let mut rows = RowCopier { out, reference_system: None };
        let mut json = serde_json::Deserializer::from_reader(BufReader::new(text));
        (&mut rows).deserialize(&mut json).and_then(|()| json.end()).map_err(|cause| {
            Error::usage(format!("{} cannot be read as JSON: {cause}", document.name)).hint(
                "a JSON file holds an array of objects, a GeoJSON FeatureCollection, or one object on each line; \
                 `jq -c '.NAME[]' FILE | gdsrun load - …` takes the rows from the field NAME",
            )
        })?;
        let is_degrees = |name: &String| ["CRS84", "4326", "4979"].iter().any(|known| name.ends_with(known));
        match rows.reference_system.filter(|name| !is_degrees(name) && !options.points.is_empty()) {
            Some(name) => Err(position::not_wgs_84(&name).within(&document.name)),
            None => Ok(()),
        }
    })
}

/// Writes each row as it is parsed.
struct RowCopier<'a> {
    out: &'a mut dyn Write,
    /// The name in a collection's `crs`, which older GeoJSON may have.
    reference_system: Option<String>,
}

impl<'de> DeserializeSeed<'de> for &mut RowCopier<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut RowCopier<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element::<Box<RawValue>>()? {
            let line = match json_fields::parse(row.get()) {
                Ok(fields) if json_fields::is_feature(&fields) => {
                    serde_json::to_string(&json_fields::of_feature(&fields)).map_err(de::Error::custom)?
                }
                _ => row.get().into(),
            };
            writeln!(self.out, "{}", without_layout(&line)).map_err(de::Error::custom)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let mut has_features = false;
        while let Some(name) = members.next_key::<String>()? {
            match name.as_str() {
                "features" if !has_features => {
                    members.next_value_seed(Features(self))?;
                    has_features = true;
                }
                "crs" => {
                    let crs: serde_json::Value = members.next_value()?;
                    self.reference_system = crs["properties"]["name"].as_str().map(String::from);
                }
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        if has_features { Ok(()) } else { Err(de::Error::custom("the object has no `features`")) }
    }
}

/// The value of `features`, which must be an array.
struct Features<'a, 'b>(&'a mut RowCopier<'b>);

impl<'de> DeserializeSeed<'de> for Features<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self.0)
    }
}

/// JSON on one line. A line break cannot stand inside a JSON string, so the space around one is only layout.
fn without_layout(json: &str) -> String {
    json.split(['\n', '\r']).map(|line| line.trim_matches([' ', '\t'])).collect()
}
