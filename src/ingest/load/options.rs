//! What to load, and how.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;

use encoding_rs::Encoding;
use serde::Serialize;

use super::position::AxisOrder;
use super::types::Type;
use crate::ingest::TenantFilter;
use crate::ingest::compare::Configured;

pub const BATCH_SIZE: usize = 10_000;

/// The options of one load, from the flags of `gdsrun load` or from a table under `[sources]`.
#[derive(Clone, Debug)]
pub struct Options {
    /// The file to read, or `-` for standard input. With a `query`, this is a PostgreSQL URL instead.
    pub path: PathBuf,
    pub query: Option<String>,
    pub format: Format,
    /// The nodes' label, or the relationships' type.
    pub name: String,
    /// The keys of the relationships' start nodes and end nodes, or `None` if nodes are loaded.
    pub ends: Option<[Vec<EndKey>; 2]>,
    pub keys: Vec<String>,
    /// The property that gets a key made from the row's cells, for a source that has no key of its own.
    pub generated_key: Option<String>,
    /// Whether keys that look damaged are loaded all the same.
    pub trust_keys: bool,
    pub tenant: Option<TenantFilter>,
    pub tenant_column: Option<TenantColumn>,
    /// The project's schema settings. Without them, the flags are taken on trust and not compared with what
    /// is stored.
    pub configured: Option<Configured>,
    pub points: Vec<PointColumn>,
    pub types: Vec<TypedColumn>,
    pub renames: Vec<Rename>,
    /// The property that gets the time of the write.
    pub timestamp: Option<String>,
    /// The most rows in a transaction.
    pub batch_size: usize,
    pub workers: Option<usize>,
    pub dry_run: bool,
    /// Whether to start from the top even if there is a checkpoint.
    pub restart: bool,
    pub max_rejects: u64,
    pub rejects: Option<PathBuf>,
}

impl Options {
    /// How many lanes write side by side. Relationships get fewer by default, since each further lane cuts a
    /// round of them into many more, smaller batches.
    pub(super) fn lanes(&self) -> usize {
        self.workers.unwrap_or(if self.ends.is_some() { 2 } else { 4 })
    }

    /// Whether some schema keeps the tenant in the property `name`.
    pub(super) fn is_tenant_property(&self, name: &str) -> bool {
        self.configured.as_ref().is_some_and(|configured| configured.has_tenant_in(&[name]))
    }

    /// The columns that find a relationship's ends.
    pub(super) fn end_columns(&self) -> Vec<&str> {
        self.ends.iter().flatten().flatten().map(|key| key.column.as_str()).collect()
    }

    /// The columns that find a relationship's ends, followed by the key columns.
    pub(super) fn key_columns(&self) -> Vec<&str> {
        [self.end_columns(), self.own_keys()].concat()
    }

    /// Every column that a flag names.
    pub(super) fn named_columns(&self) -> Vec<&str> {
        let mut names = self.key_columns();
        names.extend(self.points.iter().flat_map(|point| &point.columns).map(String::as_str));
        names.extend(self.types.iter().map(|typed| typed.column.as_str()));
        names.extend(self.renames.iter().map(|rename| rename.column.as_str()));
        names.extend(self.tenant_column.iter().map(|tenants| tenants.column.as_str()));
        names
    }

    /// The keys that come from columns, each once. The tenant's property is a key in any case.
    pub(super) fn own_keys(&self) -> Vec<&str> {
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

/// The column that names each row's tenant, and the tenants whose rows are to be loaded.
#[derive(Clone, Debug, Serialize)]
pub struct TenantColumn {
    pub column: String,
    /// The property that holds a node's tenant.
    pub property: String,
    /// The tenants to load, or `None` for all.
    pub only: Option<BTreeSet<String>>,
    pub except: BTreeSet<String>,
    /// Whether the rows are those of one tenant that is stored apart from the others.
    #[serde(skip)]
    pub is_apart: bool,
}

impl TenantColumn {
    pub(super) fn takes(&self, tenant: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(tenant)) && !self.except.contains(tenant)
    }
}

/// Reads the value of `--delimiter`.
pub fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or `tab`"),
    }
}

/// Reads the value of `--quote`.
pub fn quoting(name: &str) -> Result<Quoting, &'static str> {
    match name {
        "double" | "\"" => Ok(Quoting::Double),
        "single" | "'" => Ok(Quoting::Single),
        "backslash" => Ok(Quoting::Backslash),
        "none" => Ok(Quoting::None),
        _ => Err("use double, single, backslash or none"),
    }
}

/// How a CSV file encloses a cell that holds a separator, a line break or a quote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Quoting {
    /// `"a ""b"" c"`
    #[default]
    Double,
    /// `'it''s'`
    Single,
    /// `"a \"b\" c"`
    Backslash,
    /// A quote is a character like any other.
    None,
}

impl Quoting {
    /// The character that encloses a cell.
    pub(super) fn mark(self) -> Option<u8> {
        match self {
            Quoting::Double | Quoting::Backslash => Some(b'"'),
            Quoting::Single => Some(b'\''),
            Quoting::None => None,
        }
    }
}

/// Reads the value of `--encoding`.
pub fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("use a name such as utf-8, utf-16, latin1, windows-1250 or shift_jis")
}

/// How a CSV file is laid out. What is left open is found from its first lines.
#[derive(Clone, Debug, Default)]
pub struct Format {
    /// Names for the columns of a file without a header.
    pub columns: Vec<String>,
    pub skip_rows: Option<u64>,
    pub delimiter: Option<u8>,
    /// The file's encoding, where `None` means UTF-8.
    pub encoding: Option<&'static Encoding>,
    pub quoting: Quoting,
    /// Cells that count as empty in every column.
    pub nulls: Vec<String>,
}

/// The value of `--point`: `location=lat,lon`, or `location=column` for a position in one cell.
#[derive(Clone, Debug)]
pub struct PointColumn {
    pub property: String,
    pub columns: Vec<String>,
    /// Which number comes first in one cell, if the flag ends in `:latlon` or `:lonlat`.
    pub order: Option<AxisOrder>,
}

impl FromStr for PointColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (property, columns) = text.split_once('=').unwrap_or_default();
        let (columns, order) = match columns.rsplit_once(':') {
            Some((column, "latlon")) => (column, Some(AxisOrder::LatitudeFirst)),
            Some((column, "lonlat")) => (column, Some(AxisOrder::LongitudeFirst)),
            _ => (columns, None),
        };
        let columns: Vec<String> = columns.split(',').map(|name| name.trim().into()).collect();
        let most_columns = if order.is_some() { 1 } else { 2 };
        if property.trim().is_empty() || columns.len() > most_columns || columns.iter().any(String::is_empty)
        {
            return Err("write PROPERTY=LATITUDE,LONGITUDE or PROPERTY=COLUMN, like location=lat,lon".into());
        }
        Ok(Self { property: property.trim().into(), columns, order })
    }
}

/// The value of `--type`: `column=type`.
#[derive(Clone, Debug)]
pub struct TypedColumn {
    pub column: String,
    pub kind: Type,
    /// Whether the user has chosen the type, and not the file's header.
    pub is_chosen: bool,
}

impl FromStr for TypedColumn {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (column, kind) = text.rsplit_once('=').ok_or("write COLUMN=TYPE, like zip=text")?;
        Ok(Self { column: column.trim().into(), kind: kind.trim().parse()?, is_chosen: true })
    }
}

/// The value of `--rename`: `column=property`, or `column=` to leave the column out.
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

/// The value of `--from` or `--to`: `Label.key=column`.
#[derive(Clone, Debug)]
pub struct EndKey {
    pub label: String,
    pub property: String,
    pub column: String,
}

impl FromStr for EndKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "write LABEL.KEY=COLUMN, like Customer.id=customer_id";
        let (node, column) = text.split_once('=').ok_or(USAGE)?;
        let (label, property) = node.split_once('.').ok_or(USAGE)?;
        if [label, property, column].iter().any(|part| part.trim().is_empty()) {
            return Err(USAGE);
        }
        Ok(Self {
            label: label.trim().into(),
            property: property.trim().into(),
            column: column.trim().into(),
        })
    }
}
