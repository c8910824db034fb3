//! Reads TOML files, and points errors at the line where a key is written.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::Table;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result};
use crate::{nesting, text};

const LARGEST_FILE: u64 = 16 << 20;

/// A parsed TOML file that keeps its text, so that errors can quote it.
#[derive(Default)]
pub struct Document {
    name: String,
    source: String,
    pub table: Table,
}

/// An error about a key in a TOML table, with the path of keys that leads to it. [`Document::blame_flaw`]
/// turns the path into a line of the file.
pub struct Flaw {
    pub path: Vec<String>,
    pub error: Error,
}

impl Flaw {
    pub fn new(path: &[&str], error: Error) -> Box<Self> {
        Box::new(Self { path: path.iter().map(|&key| key.to_owned()).collect(), error })
    }
}

impl Document {
    /// Reads and parses the file at `path`. `name` is what errors call the file.
    pub fn read(path: &Path, name: &str) -> Result<Self> {
        let source = text::read(path, LARGEST_FILE)?;
        nesting::check_toml(name, &source)?;
        let table = source.parse().map_err(|cause: toml::de::Error| {
            Error::usage(cause.message().trim())
                .hint(
                    "this is not valid TOML; text, and a key with spaces or dots, needs straight \"quotes\"",
                )
                .at(name, &source, cause.span().unwrap_or(0..0))
        })?;
        Ok(Self { name: name.into(), source, table })
    }

    /// Deserializes the whole file as `T`. An error points at the key that is wrong.
    pub fn typed<T: DeserializeOwned>(&self) -> Result<T> {
        typed(&self.table).map_err(|flaw| self.blame_flaw(&[], *flaw))
    }

    /// Finds where the key at `path` is written, or else the nearest key above it.
    fn span(&self, path: &[&str]) -> Range<usize> {
        let Ok(root) = DeTable::parse(&self.source) else { return 0..0 };
        let root = DeValue::Table(root.into_inner());
        let mut value = &root;
        let mut span = 0..0;
        for name in path {
            let entry = value.as_table().and_then(|table| table.get_key_value(*name));
            let item = || value.as_array()?.get(name.parse::<usize>().ok()?);
            let found = entry
                .map(|(key, value)| (value, key.span()))
                .or_else(|| item().map(|item| (item, item.span())));
            let Some((inner, place)) = found else { break };
            value = inner.get_ref();
            span = place;
        }
        span
    }

    /// Returns the byte offset of each key of the table at `path`, which gives the keys' order in the file.
    pub fn keys(&self, path: &[&str]) -> HashMap<String, usize> {
        let root = DeTable::parse(&self.source).ok();
        let table = root.as_ref().and_then(|root| {
            path.iter().try_fold(root.get_ref(), |table, name| table.get(*name)?.get_ref().as_table())
        });
        table.into_iter().flatten().map(|(key, _)| (key.get_ref().to_string(), key.span().start)).collect()
    }

    /// Points `error` at the key that has this path.
    pub fn blame(&self, path: &[&str], error: Error) -> Error {
        error.at(&self.name, &self.source, self.span(path))
    }

    /// Points a flaw's error at its key. The flaw's path starts in the table at `above`.
    pub fn blame_flaw(&self, above: &[&str], flaw: Flaw) -> Error {
        let path: Vec<&str> = above.iter().copied().chain(flaw.path.iter().map(String::as_str)).collect();
        self.blame(&path, flaw.error)
    }
}

/// Parses the value of `--set KEY=VALUE`. The outer error refuses a value that nests too deeply. The inner
/// error only says that the value is not TOML, in which case the caller may take it as unquoted text.
pub fn parse_value(key: &str, text: &str) -> Result<Result<toml::Value, toml::de::Error>> {
    nesting::check_toml(&format!("--set {key}"), text)?;
    Ok(text.parse())
}

/// Reads a table as `T`. An unknown key or choice gets the nearest known one as a hint.
pub fn typed<T: DeserializeOwned>(table: &Table) -> Result<T, Box<Flaw>> {
    serde_path_to_error::deserialize(table.clone()).map_err(|cause| {
        let key = |segment: &Segment| match segment {
            Segment::Map { key } => Some(key.clone()),
            Segment::Seq { index } => Some(index.to_string()),
            _ => None,
        };
        let mut path: Vec<String> = cause.path().iter().map_while(key).collect();
        let is_key = |segment: &&Segment| matches!(segment, Segment::Map { .. });
        let last = cause.path().iter().rfind(is_key).and_then(key).unwrap_or_default();
        let message = cause.inner().message();
        let listed = |prefix| {
            let (wrong, known) = message.strip_prefix(prefix)?.rsplit_once("`, expected ")?;
            Some((wrong, text::suggest(wrong, known.split('`').skip(1).step_by(2))))
        };
        let error = if let Some((wrong, hint)) = listed("unknown field `") {
            if last != wrong {
                path.push(wrong.into());
            }
            Error::usage(format!("`{wrong}` is not a setting here")).hint(hint)
        } else if let Some((wrong, hint)) = listed("unknown variant `") {
            Error::usage(format!("`{last}` cannot be `{wrong}`")).hint(hint)
        } else {
            let plain = [("f64", "a number"), ("i64", "a whole number"), ("a map", "a table")]
                .into_iter()
                .chain(["u32", "u64", "usize"].map(|name| (name, "a whole number, not negative")))
                .fold(message.to_owned(), |text, (rust, plain)| {
                    text.replace(&format!("expected {rust}"), &format!("expected {plain}"))
                });
            Error::usage(if last.is_empty() { plain } else { format!("`{last}`: {plain}") })
        };
        Box::new(Flaw { path, error })
    })
}
