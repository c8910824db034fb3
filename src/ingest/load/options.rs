//! What to load, and how.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use encoding_rs::Encoding;

use super::types::Type;
use crate::project::Value;

pub const BATCH_SIZE: usize = 10_000;
pub const WORKERS: usize = 4;

#[derive(Clone, Debug)]
pub struct Options {
    /// `-` is standard input.
    pub path: PathBuf,
    pub format: Format,
    pub label: String,
    pub keys: Vec<String>,
    pub tenant: Option<Tenant>,
    pub points: Vec<PointColumn>,
    pub types: Vec<TypedColumn>,
    pub renames: Vec<Rename>,
    /// The property that gets the time of the write.
    pub timestamp: Option<String>,
    /// The most rows in a transaction.
    pub batch_size: usize,
    pub workers: usize,
    pub dry_run: bool,
}

impl Options {
    pub fn nodes(path: &Path, label: &str, keys: &[&str]) -> Self {
        Self {
            path: path.into(),
            format: Format::default(),
            label: label.into(),
            keys: keys.iter().map(|&key| key.into()).collect(),
            tenant: None,
            points: Vec::new(),
            types: Vec::new(),
            renames: Vec::new(),
            timestamp: None,
            batch_size: BATCH_SIZE,
            workers: WORKERS,
            dry_run: false,
        }
    }

    /// The keys that come from columns, each once. The tenant's property is a key in any case.
    pub(super) fn key_columns(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for key in &self.keys {
            if self.tenant.as_ref().is_none_or(|tenant| tenant.property != *key)
                && !keys.contains(&key.trim())
            {
                keys.push(key.trim());
            }
        }
        keys
    }
}

/// How a CSV file is laid out. What is left open is found from its first lines.
#[derive(Clone, Debug, Default)]
pub struct Format {
    /// Names for the columns of a file without a header.
    pub columns: Vec<String>,
    pub skip_rows: Option<u64>,
    pub delimiter: Option<u8>,
    /// UTF-8 if none.
    pub encoding: Option<&'static Encoding>,
}

#[derive(Clone, Debug)]
pub struct Tenant {
    pub property: String,
    /// Text such as `42` becomes an integer if the label stores it so.
    pub id: Value,
}

/// `location=lat,lon`, or `location=column` for WKT or `(lat, lon)`.
#[derive(Clone, Debug)]
pub struct PointColumn {
    pub property: String,
    pub columns: Vec<String>,
}

impl FromStr for PointColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (property, columns) = text.split_once('=').unwrap_or_default();
        let columns: Vec<String> = columns.split(',').map(|name| name.trim().into()).collect();
        if property.trim().is_empty() || columns.len() > 2 || columns.iter().any(String::is_empty) {
            return Err("write PROPERTY=LATITUDE,LONGITUDE or PROPERTY=COLUMN, like location=lat,lon".into());
        }
        Ok(Self { property: property.trim().into(), columns })
    }
}

/// `column=type`.
#[derive(Clone, Debug)]
pub struct TypedColumn {
    pub column: String,
    pub kind: Type,
}

impl FromStr for TypedColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, kind) = text.rsplit_once('=').ok_or("write COLUMN=TYPE, like zip=text")?;
        Ok(Self { column: column.trim().into(), kind: kind.trim().parse()? })
    }
}

/// `column=property`, or `column=` to leave the column out.
#[derive(Clone, Debug)]
pub struct Rename {
    pub column: String,
    pub property: Option<String>,
}

impl FromStr for Rename {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, property) =
            text.rsplit_once('=').ok_or("write COLUMN=PROPERTY, or COLUMN= to leave it out")?;
        let property = Some(property.trim().to_owned()).filter(|name| !name.is_empty());
        Ok(Self { column: column.trim().into(), property })
    }
}
