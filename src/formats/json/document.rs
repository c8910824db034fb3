//! One JSON document with many rows: an array of objects, or a GeoJSON `FeatureCollection`.
//!
//! The rows are parsed one at a time, so the document may be of any size.

use std::cell::Cell;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use serde::Deserializer;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::fields;
use crate::error::{Error, Result};
use crate::formats::faults::{self, LARGEST_ROW};
use crate::geo;

/// Takes the number and the text of each object.
pub type TakeObject<'a> = &'a mut dyn FnMut(u64, &str) -> Result<()>;

/// Whether JSON that begins with `start` is one document, and not an object on each line.
pub fn is_one_document(start: &str) -> bool {
    let start = start.trim_start_matches(|c: char| c != '{' && c != '[');
    let first_line = start.lines().next().unwrap_or_default();
    let is_collection = first_line.contains("\"FeatureCollection\"") || first_line.contains("\"features\"");
    match fields::members(first_line) {
        Ok(members) => {
            members.iter().any(|(name, kind)| name == "type" && kind.get() == "\"FeatureCollection\"")
        }
        Err(_) => {
            start.starts_with('[') || is_collection || start.contains("\"Feature") || first_line.trim() == "{"
        }
    }
}

/// Hands each row to `take`, and returns the reference system that older GeoJSON may name.
pub fn read(name: &str, text: impl Read, take: TakeObject) -> Result<Option<String>> {
    // A row may take more room with its layout than the limit allows without.
    const ROOM: usize = 16 * LARGEST_ROW;
    let used = Cell::new(0);
    let mut text = BufReader::new(Counted { text, used: &used, room: ROOM });
    if text.fill_buf().is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        text.consume(3);
    }
    let mut rows = Rows { name, take, used: &used, count: 0, failure: None, system: None };
    let mut json = serde_json::Deserializer::from_reader(text);
    match (&mut rows).deserialize(&mut json).and_then(|()| json.end()) {
        Ok(()) => Ok(rows.system),
        Err(_) if used.get() > ROOM => Err(faults::place(faults::too_large(), name, rows.count + 1)),
        Err(cause) => Err(rows.failure.unwrap_or_else(|| {
            Error::usage(format!("{name} cannot be read as JSON: {cause}")).hint(
                "a JSON file holds an array of objects, a GeoJSON FeatureCollection, or one object on each line; \
                 `jq -c '.NAME[]' FILE | gdsrun load - …` takes the rows from the field NAME",
            )
        })),
    }
}

/// A reader that fails once more than `room` bytes are `used`, since the parser keeps a whole row in memory.
struct Counted<'a, R> {
    text: R,
    used: &'a Cell<usize>,
    room: usize,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        self.used.set(self.used.get() + length);
        if self.used.get() > self.room { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(length) }
    }
}

/// Hands on each row as it is parsed.
struct Rows<'a> {
    name: &'a str,
    take: TakeObject<'a>,
    used: &'a Cell<usize>,
    count: u64,
    /// The error that has ended the parsing, if it was not the parser's own.
    failure: Option<Error>,
    system: Option<String>,
}

impl<'de> DeserializeSeed<'de> for &mut Rows<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Rows<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element::<Box<RawValue>>()? {
            self.used.set(0);
            self.count += 1;
            let row = without_layout(row.get());
            self.failure = match row.len() {
                ..=LARGEST_ROW => (self.take)(self.count, &row).err(),
                _ => Some(faults::place(faults::too_large(), self.name, self.count)),
            };
            if self.failure.is_some() {
                return Err(de::Error::custom("a row was refused"));
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let mut has_features = false;
        while let Some(name) = members.next_key::<String>()? {
            match name.as_str() {
                "features" if !has_features => {
                    members.next_value_seed(&mut *self)?;
                    has_features = true;
                }
                "crs" => self.system = geo::system_in_geojson(&members.next_value()?),
                _ => drop(members.next_value::<IgnoredAny>()?),
            }
        }
        if has_features { Ok(()) } else { Err(de::Error::custom("the object has no `features`")) }
    }
}

/// JSON on one line. A line break cannot stand inside a JSON string, so the space around one is only layout.
fn without_layout(json: &str) -> String {
    json.split(['\n', '\r']).map(|line| line.trim_matches([' ', '\t'])).collect()
}
